package sdk

import (
	"encoding/json"
	"slices"

	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/sdk/internal/mcpclient"
)

const (
	// Version is the release of prime that this package belongs to.
	Version = handshake.Release
	// ProtocolVersion is the major version of the plugin contract.
	ProtocolVersion = handshake.Version
	// MaxMessageBytes bounds one MCP message, in either direction.
	MaxMessageBytes = handshake.MaxMessageBytes
)

// ProtocolRevisions returns the revisions of MCP that a transport speaks, newest first.
func ProtocolRevisions() []string { return mcpclient.Revisions() }

// A Plugin is a [Transport] or an [Auth].
type Plugin interface {
	Info() Info
}

// Kind tells the two sorts of plugin apart.
type Kind string

// The kinds of plugin.
const (
	KindTransport Kind = "transport"
	KindAuth      Kind = "auth"
)

// Info is a plugin's description of itself.
type Info struct {
	// Name is what settings and catalogs call the plugin: lower-case letters,
	// digits and hyphens.
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`

	// Options is the JSON Schema of the plugin's options, or nil if it takes
	// none. A string marked "x-secret": true holds the name of an environment
	// variable. The host insists that it is set, supplies its value, and
	// redacts that value from errors and logs.
	//
	// A transport's "url" option, if it has one, is the endpoint that
	// credentials are bound to.
	Options json.RawMessage `json:"options,omitempty"`

	// Variables are further environment variables to supply when they are set.
	Variables []string `json:"variables,omitempty"`

	// Kind and Login follow from the plugin's methods; [Describe] sets them.
	Kind  Kind `json:"kind"`
	Login bool `json:"login,omitempty"`

	// Features are the optional parts of the contract that the plugin
	// implements. A plugin lists only [FeatureDevice]; [Describe] adds the rest.
	Features []Feature `json:"features,omitempty"`
}

// A Feature is an optional part of the plugin contract. A plugin that was built
// before the feature existed lacks it, and works as it always did.
type Feature string

// The features of a [Transport], all of which this package supplies.
const (
	// FeatureAnyMethod passes on any MCP method.
	FeatureAnyMethod Feature = "any-method"
	// FeatureHandshake reports the server's whole answer to the handshake.
	FeatureHandshake Feature = "handshake"
	// FeatureRoots offers the connection's roots to the server.
	FeatureRoots Feature = "roots"
	// FeatureTLS honours the connection's tls settings.
	FeatureTLS Feature = "tls"
	// FeatureTrace copies each message to the host on request.
	FeatureTrace Feature = "trace"
	// FeatureRelay passes on what a client of the host and the server say to each other.
	FeatureRelay Feature = "relay"
)

// The features of an [Auth].
const (
	// FeatureDevice means that Login honours [AuthRequest.Device].
	FeatureDevice Feature = "device"
	// FeatureRevoke means that the plugin is a [RevokeAuth].
	FeatureRevoke Feature = "revoke"
)

// Describe returns p's Info with Kind, Login and Features set.
func Describe(p Plugin) Info {
	info := p.Info()
	_, info.Login = p.(LoginAuth)
	switch p.(type) {
	case Transport:
		info.Kind = KindTransport
		info.Features = []Feature{FeatureAnyMethod, FeatureHandshake, FeatureRoots, FeatureTLS, FeatureTrace, FeatureRelay}
	case Auth:
		info.Kind = KindAuth
		if _, revokes := p.(RevokeAuth); revokes {
			info.Features = append(slices.Clip(info.Features), FeatureRevoke)
		}
	default:
		info.Kind = ""
	}
	return info
}

// Options are a plugin's options, a JSON object that the host has checked against
// the plugin's schema. Their Decode method stores them in a struct.
type Options = mcpclient.Options
