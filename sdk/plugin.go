package sdk

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/handshake"
)

const (
	// Version is the release of prime that this package belongs to.
	Version = "0.1.0"
	// ProtocolVersion is the major version of the plugin contract.
	ProtocolVersion = handshake.Version
	// MaxMessageBytes bounds one MCP message, in either direction.
	MaxMessageBytes = handshake.MaxMessageBytes
)

// ProtocolRevisions returns the revisions of MCP that a transport speaks, newest first.
func ProtocolRevisions() []string { return mcp.SupportedProtocolVersions() }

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
}

// Describe returns p's Info with Kind and Login set.
func Describe(p Plugin) Info {
	info := p.Info()
	_, info.Login = p.(LoginAuth)
	switch p.(type) {
	case Transport:
		info.Kind = KindTransport
	case Auth:
		info.Kind = KindAuth
	default:
		info.Kind = ""
	}
	return info
}

// Options are a plugin's options, a JSON object. The host has checked them
// against the plugin's schema.
type Options json.RawMessage

// Decode stores the options in the struct that v points to.
func (o Options) Decode(v any) error {
	if len(o) == 0 {
		return nil
	}
	if err := json.Unmarshal(o, v); err != nil {
		return Errorf(Invalid, "bad options: %v", err)
	}
	return nil
}
