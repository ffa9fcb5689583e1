package sdk

import (
	"context"
	"encoding/json"
	"time"

	"github.com/prime-mcp/prime/internal/contract/fault"
)

// An Auth supplies the credentials of a connection. It keeps nothing: the host
// stores its state, and hands it back with each request.
type Auth interface {
	Plugin

	// Resolve returns what to send now, and never interacts with a person. Unless
	// req.ReadOnly is set, it may spend a single-use token: it then runs under a
	// lock that every process sharing the connection honours, and the host saves
	// new state before using the credential. It is not cancelled when its caller
	// is, and has 30 seconds, or 150 if it may spend the "refresh" token in its state.
	Resolve(ctx context.Context, req *AuthRequest) (*Credential, error)
}

// A LoginAuth is an [Auth] that a person signs in to.
type LoginAuth interface {
	Auth

	// Login signs in and returns the State to store. It runs only when a person
	// asks. The stored state is replaced only if it succeeds.
	Login(ctx context.Context, req *AuthRequest, user Prompter) (*Credential, error)
}

// A RevokeAuth is an [Auth] that can end a login at its provider.
type RevokeAuth interface {
	Auth

	// Revoke makes the provider refuse the tokens in req.State. The host forgets
	// the login whatever the outcome, and reports an error to the user.
	Revoke(ctx context.Context, req *AuthRequest) error
}

// A Prompter is a login's way to the person who asked for it.
type Prompter interface {
	// OpenURL shows an https or loopback URL, and opens it in a browser if it can.
	OpenURL(url string) error
	// Notify shows a message.
	Notify(message string) error
	// Pasted delivers the lines that the person enters. It is never closed.
	Pasted() <-chan string
}

// A PastePrompter is a [Prompter] that can invite the person to paste a line.
// The Prompter that [Serve] gives to a login is one.
type PastePrompter interface {
	Prompter

	// AskPaste shows prompt, if the person has a way to enter a line.
	AskPaste(prompt string) error
}

// An AuthRequest is all that an [Auth] knows of a connection.
type AuthRequest struct {
	// Endpoint is the server's URL, or an opaque name if it has none.
	Endpoint string
	Options  Options
	// Env holds the variables that the plugin's Info or its options name.
	Env map[string]string
	// State is the stored entry, or nil. It always belongs to Endpoint.
	State json.RawMessage
	// Notes is what the plugin last stored beside State, or nil.
	Notes json.RawMessage
	// ReadOnly is set when new state will not be saved. Answer [Unavailable] if
	// you need to spend a token, and the host asks again if it can save.
	ReadOnly bool
	// Challenge is set when the server refused the credential that came from
	// State. For Login it is the latest refusal, if there was one.
	Challenge *Challenge
	// Request is set once the plugin has answered with PerRequest.
	Request *HTTPRequest
	// TLS is the connection's tls settings.
	TLS TLS
	// Headers are the connection's fixed headers. A gateway may want them on
	// every request to Endpoint's origin. They must go nowhere else.
	Headers map[string]string
	// Device asks Login for a way that needs no browser on this machine. It is
	// set only for a plugin that lists [FeatureDevice].
	Device bool
}

// A Challenge is a server's refusal of a credential: its Status, which is 401 or
// 403, and its WWWAuthenticate headers.
type Challenge = fault.Challenge

// An HTTPRequest is what a signing scheme needs to know of a request.
type HTTPRequest struct {
	Method     string
	URL        string
	BodySHA256 []byte
	// DPoPNonce is the last DPoP-Nonce header that the server sent, if any.
	DPoPNonce string
}

// A Credential is what to send to the server, and what to keep.
type Credential struct {
	// Headers go on every HTTP request.
	Headers map[string]string
	// Env goes to a server that runs as a child process.
	Env map[string]string
	// Expires is when to ask again. Zero means when the server refuses the
	// credential or the stored state changes.
	Expires time.Time
	// PerRequest asks for a call of Resolve with every HTTP request.
	PerRequest bool

	// State, if not nil, replaces the stored entry. It is a JSON object, to
	// which the host adds "endpoint". To report a connection's state without
	// starting the plugin, the host also reads "expires" (Unix milliseconds)
	// and whether "refresh" is set.
	State json.RawMessage
	// Notes, if not nil, is stored apart from State, for facts that other
	// programs sharing State have no place for. It may be lost: no secrets.
	// The host shows its "account" as who signed in, and takes "renewable": true
	// to mean that an expired State is renewed without a login. It keeps the
	// member "keep" through a logout.
	Notes json.RawMessage
	// Secrets are values to redact, besides those in Headers and Env.
	Secrets []string
}
