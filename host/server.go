package host

import (
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// A Server is an entry of mcpServers in settings.json. A leading ~/ in a path,
// an argument or a plain variable is the home directory.
type Server struct {
	// Type is "http", "stdio" or a transport plugin's name. If it is empty it
	// follows from URL or Command. An entry with none of the three only narrows
	// the catalog's connection of the same id.
	Type string `json:"type,omitempty"`

	URL               string            `json:"url,omitempty"`
	Headers           map[string]string `json:"headers,omitempty"`
	HeadersFromEnv    map[string]string `json:"headersFromEnv,omitempty"`
	BearerTokenEnvVar string            `json:"bearerTokenEnvVar,omitempty"`

	OAuth                   bool     `json:"oauth,omitempty"`
	OAuthClientID           string   `json:"oauthClientId,omitempty"`
	OAuthClientSecretEnvVar string   `json:"oauthClientSecretEnvVar,omitempty"`
	OAuthClientMetadataURL  string   `json:"oauthClientMetadataUrl,omitempty"`
	OAuthScopes             []string `json:"oauthScopes,omitempty"`

	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]EnvRef `json:"env,omitempty"`

	// Options are the transport plugin's, beside those above.
	Options json.RawMessage `json:"options,omitempty"`
	// Auth names an auth plugin. OAuth and BearerTokenEnvVar imply one.
	Auth        string          `json:"auth,omitempty"`
	AuthOptions json.RawMessage `json:"authOptions,omitempty"`
	// ProtocolVersion pins the MCP revision.
	ProtocolVersion string `json:"protocolVersion,omitempty"`

	// Enabled is nil unless it was said. Only false disables.
	Enabled *bool `json:"enabled,omitempty"`
	// EnabledTools applies first, and if it is empty but not nil allows nothing.
	// In either list, * matches any run of characters.
	EnabledTools     []string `json:"enabledTools,omitzero"`
	DisabledTools    []string `json:"disabledTools,omitempty"`
	StartupTimeoutMs int64    `json:"startupTimeoutMs,omitempty"`
	CallTimeoutMs    int64    `json:"callTimeoutMs,omitempty"`

	// KeepAlive makes commands share one running copy of the server.
	KeepAlive bool `json:"keepAlive,omitempty"`
	// ReadOnly allows only the tools that the server marks readOnlyHint.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Roots are the directories to offer the server.
	Roots []string `json:"roots,omitempty"`
	TLS   *TLS     `json:"tls,omitempty"`
}

// TLS adjusts how a server and its sign-in are reached. Verification cannot be switched off.
type TLS struct {
	// ClientCert, ClientKey and CA are paths of PEM files.
	ClientCert string `json:"clientCert,omitempty"`
	ClientKey  string `json:"clientKey,omitempty"`
	CA         string `json:"ca,omitempty"`
	// ServerName is the name to expect in the server's certificate.
	ServerName string `json:"serverName,omitempty"`
}

// An EnvRef is the value of one variable that a local server gets.
type EnvRef struct {
	// Env names the variable to copy. It is read from the caller's environment,
	// and failing that from the secret store.
	Env string `json:"env"`
	// Default is used if that variable is unset. Optional leaves it out instead.
	Default  *string `json:"default,omitempty"`
	Optional bool    `json:"optional,omitempty"`
	// Value is the plain text to use if Env is empty. It must not be a secret.
	Value string `json:"-"`
}

// MarshalJSON writes a plain value as a string, and a reference as an object.
func (r EnvRef) MarshalJSON() ([]byte, error) { return resolve.EnvValue(r).MarshalJSON() }

// UnmarshalJSON reads either form.
func (r *EnvRef) UnmarshalJSON(data []byte) error { return (*resolve.EnvValue)(r).UnmarshalJSON(data) }

// Plugins returns the plugins that the entry names or implies. Auth may be empty.
func (s *Server) Plugins() (transport, auth string) {
	entry := resolve.Entry{Type: s.Type, URL: s.URL, Auth: s.Auth, OAuth: s.OAuth, BearerTokenEnvVar: s.BearerTokenEnvVar}
	return entry.TransportPlugin(), entry.AuthPlugin()
}

// Redacted returns a copy of s that is fit to show: whatever looks like a secret
// in its URL, arguments, variables, headers or options is hidden.
func (s Server) Redacted() Server {
	entry, _ := s.entry() // Options that are not JSON are left out.
	entry.Redact()
	return serverOf(entry)
}

// Server and resolve.Entry have the same JSON. Converting through it also makes
// a deep copy, so neither side can change what the other holds.

func (s Server) entry() (entry resolve.Entry, err error) {
	for _, options := range []*json.RawMessage{&s.Options, &s.AuthOptions} {
		if len(*options) > 0 && !json.Valid(*options) {
			*options, err = nil, failure.New(failure.Usage, "a plugin's options must be a JSON object")
		}
	}
	data, _ := plainjson.Marshal(s)
	_ = json.Unmarshal(data, &entry)
	return entry, err
}

func serverOf(entry resolve.Entry) (s Server) {
	data, _ := plainjson.Marshal(entry)
	_ = json.Unmarshal(data, &s)
	return s
}

// Server returns a copy of a connection's settings entry. For a service it holds
// only what narrows it.
func (h *Host) Server(id string) (Server, error) {
	t, err := h.view().Find(id)
	if err != nil {
		return Server{}, public(err)
	}
	return serverOf(t.Entry), nil
}

// Servers is [Host.Server] for every connection, by id. It reads the settings once.
func (h *Host) Servers() (map[string]Server, error) {
	targets, err := h.view().All()
	if err != nil {
		return nil, public(err)
	}
	servers := make(map[string]Server, len(targets))
	for _, t := range targets {
		servers[t.ID] = serverOf(t.Entry)
	}
	return servers, nil
}
