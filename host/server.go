package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/internal/base/secret"
)

const defaultTimeout = time.Minute

// A Server is an entry of mcpServers in settings.json.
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
	EnabledTools     []string `json:"enabledTools,omitzero"`
	DisabledTools    []string `json:"disabledTools,omitempty"`
	StartupTimeoutMs int64    `json:"startupTimeoutMs,omitempty"`
	CallTimeoutMs    int64    `json:"callTimeoutMs,omitempty"`
}

// An EnvRef names the variable whose value a local server gets.
type EnvRef struct {
	Env string `json:"env"`
}

func (s *Server) hasTransport() bool { return s.Type != "" || s.URL != "" || s.Command != "" }

func (s *Server) disabled() bool { return s.Enabled != nil && !*s.Enabled }

func (s *Server) allows(tool string) bool {
	return (s.EnabledTools == nil || slices.Contains(s.EnabledTools, tool)) && !slices.Contains(s.DisabledTools, tool)
}

func (s *Server) startupTimeout() time.Duration { return timeout(s.StartupTimeoutMs) }
func (s *Server) callTimeout() time.Duration    { return timeout(s.CallTimeoutMs) }

func timeout(ms int64) time.Duration {
	return cmp.Or(time.Duration(min(ms, math.MaxInt32))*time.Millisecond, defaultTimeout)
}

// narrow applies an entry that has no transport of its own to s.
func (s *Server) narrow(by Server) {
	if by.disabled() {
		s.Enabled = by.Enabled
	}
	if by.EnabledTools != nil {
		s.EnabledTools = slices.DeleteFunc(slices.Clone(by.EnabledTools), func(tool string) bool { return !s.allows(tool) })
	}
	s.DisabledTools = slices.Concat(s.DisabledTools, by.DisabledTools)
	s.StartupTimeoutMs = cmp.Or(by.StartupTimeoutMs, s.StartupTimeoutMs)
	s.CallTimeoutMs = cmp.Or(by.CallTimeoutMs, s.CallTimeoutMs)
}

var narrowingFields = [...]string{"enabled", "enabledTools", "disabledTools", "startupTimeoutMs", "callTimeoutMs"}

// parseServer reads an entry. Its errors name a field and never quote a value,
// which may be a secret. It fills in what it can even if it fails.
func parseServer(raw json.RawMessage) (Server, error) {
	var s Server
	// A timeout may be written as any number, such as 3e4, and is read below.
	err := json.Unmarshal(raw, &struct {
		*Server
		StartupTimeoutMs float64 `json:"startupTimeoutMs"`
		CallTimeoutMs    float64 `json:"callTimeoutMs"`
	}{Server: &s})
	entry := gjson.ParseBytes(raw)
	if !entry.IsObject() {
		return s, errors.New("the entry must be a JSON object")
	}
	if env := entry.Get("env"); env.IsObject() {
		for name, ref := range env.ForEach {
			if len(ref.Map()) != 1 || ref.Get("env").Type != gjson.String {
				return s, fmt.Errorf(`env.%s must name a variable, as {"env": "NAME"}; literal values are not allowed`, name.Str)
			}
		}
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return s, fmt.Errorf("%s must be %s", strings.TrimPrefix(mistyped.Field, "Server."), describeType(mistyped.Type))
	}
	for field, ms := range map[string]*int64{"startupTimeoutMs": &s.StartupTimeoutMs, "callTimeoutMs": &s.CallTimeoutMs} {
		value := entry.Get(field)
		if value.Type == gjson.Number && value.Num <= 0 {
			return s, fmt.Errorf("%s must be positive", field)
		}
		*ms = int64(min(math.Ceil(value.Num), math.MaxInt32))
	}
	return s, err
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array of strings"
	case reflect.String:
		return "text in quotes"
	default:
		return "a JSON object"
	}
}

// unknownFields returns the fields of an entry that Server does not have.
func unknownFields(raw json.RawMessage) (unknown []string) {
	fields := reflect.VisibleFields(reflect.TypeFor[Server]())
	for key := range gjson.ParseBytes(raw).ForEach {
		if !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return strings.EqualFold(f.Name, key.Str) }) {
			unknown = append(unknown, key.Str)
		}
	}
	return unknown
}

// validate checks what can be checked without knowing the plugins.
func (s *Server) validate() error {
	local := s.Command != "" || len(s.Args) > 0 || s.Cwd != "" || len(s.Env) > 0
	switch kind := s.transport(); {
	case s.URL != "" && local:
		return errors.New("a server has a url or a command (with args, cwd and env), not both")
	case kind == stdioPlugin && s.Command == "" && s.Options == nil:
		return errors.New("a stdio server needs a command")
	case speaksHTTP(kind) && s.URL == "" && s.Options == nil:
		return errors.New("an HTTP server needs a url")
	case kind == stdioPlugin && (s.OAuth || s.BearerTokenEnvVar != "" || len(s.Headers)+len(s.HeadersFromEnv) > 0):
		return errors.New("OAuth, bearer tokens and headers are for HTTP servers; a stdio server takes credentials through env")
	case s.Auth != "" && (s.OAuth && s.Auth != oauthPlugin || s.BearerTokenEnvVar != "" && s.Auth != bearerPlugin):
		return fmt.Errorf("auth is %q, but oauth or bearerTokenEnvVar picks another plugin", s.Auth)
	case s.AuthOptions != nil && s.authPlugin() == "":
		return errors.New("authOptions needs an auth plugin")
	case strings.ContainsRune(s.Command+s.Cwd+strings.Join(s.Args, ""), 0):
		return errors.New("the command line holds a NUL character")
	case s.StartupTimeoutMs < 0 || s.CallTimeoutMs < 0:
		return errors.New("a timeout must be positive")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !secret.IsVariableName(name) {
			return fmt.Errorf("env: %q is not a variable's name", name)
		}
	}
	for _, headers := range []map[string]string{s.Headers, s.HeadersFromEnv} {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name]) {
				return fmt.Errorf("the header %q has a name or value that HTTP does not allow", name)
			}
		}
	}
	return nil
}

func validateURL(raw string, httpOnly bool) error {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Scheme == "" || httpOnly && (u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https"):
		return errors.New("the url must be a whole http:// or https:// address")
	case u.User != nil:
		return errors.New("the url must not hold a user name or password")
	}
	return nil
}
