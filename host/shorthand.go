package host

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/catalog"
)

// Prime Agent's fields are shorthand for these plugins and their options. This
// file is the whole of what the host knows about them.
const (
	httpPlugin    = "streamable-http"
	ssePlugin     = "sse"
	stdioPlugin   = "stdio"
	bearerPlugin  = "bearer-env"
	oauthPlugin   = "oauth"
	headersPlugin = "headers"
)

// A plan is the plugins of a connection. Auth and Headers may be nil.
type plan struct {
	Transport     catalog.Binding
	Auth, Headers *catalog.Binding
}

// Plugins returns the plugins that the entry names or implies. Auth may be empty.
func (s *Server) Plugins() (transport, auth string) { return s.transport(), s.authPlugin() }

func (s *Server) transport() string {
	switch {
	case s.Type == "http", s.Type == "" && s.URL != "":
		return httpPlugin
	case s.Type == "":
		return stdioPlugin
	}
	return s.Type
}

func speaksHTTP(transport string) bool { return transport == httpPlugin || transport == ssePlugin }

func (s *Server) authPlugin() string {
	switch {
	case s.Auth != "":
		return s.Auth
	case s.BearerTokenEnvVar != "":
		return bearerPlugin
	case s.OAuth:
		return oauthPlugin
	}
	return ""
}

// transportOptions and authOptions pair each option with the field that stands for it.
func (s *Server) transportOptions(env *map[string]string) map[string]any {
	return map[string]any{"url": &s.URL, "command": &s.Command, "args": &s.Args, "cwd": &s.Cwd, "env": env}
}

func (s *Server) authOptions(plugin string) map[string]any {
	switch plugin {
	case bearerPlugin:
		return map[string]any{"variable": &s.BearerTokenEnvVar}
	case oauthPlugin:
		return map[string]any{
			"clientId":             &s.OAuthClientID,
			"clientSecretVariable": &s.OAuthClientSecretEnvVar,
			"clientMetadataUrl":    &s.OAuthClientMetadataURL,
			"scopes":               &s.OAuthScopes,
		}
	}
	return nil
}

func (s *Server) headerOptions() map[string]any {
	return map[string]any{"values": &s.Headers, "fromEnv": &s.HeadersFromEnv}
}

// literalHeaders returns the headers whose values are written in the entry.
func (s *Server) literalHeaders() map[string]string {
	headers := map[string]string{}
	if s.Auth == headersPlugin {
		takeOptions(s.AuthOptions, map[string]any{"values": &headers})
	}
	maps.Copy(headers, s.Headers)
	return headers
}

// plan spells the entry out.
func (s *Server) plan() plan {
	env := map[string]string{}
	for name, ref := range s.Env {
		env[name] = ref.Env
	}
	p := plan{Transport: catalog.Binding{Plugin: s.transport(), Options: mergeOptions(s.Options, s.transportOptions(&env))}}
	if plugin := s.authPlugin(); plugin != "" {
		p.Auth = &catalog.Binding{Plugin: plugin, Options: mergeOptions(s.AuthOptions, s.authOptions(plugin))}
	}
	if options := mergeOptions(nil, s.headerOptions()); options != nil {
		p.Headers = &catalog.Binding{Plugin: headersPlugin, Options: options}
	}
	return p
}

// setPlan is the reverse of plan. It uses the shorthand wherever there is one,
// so that Prime Agent can read the entry if it possibly could.
func (s *Server) setPlan(p plan) {
	s.Type, s.Options = p.Transport.Plugin, p.Transport.Options
	if s.Type == httpPlugin {
		s.Type = "http"
	}
	var env map[string]string
	fields := s.transportOptions(&env)
	if s.Type != stdioPlugin {
		fields = map[string]any{"url": &s.URL}
		s.Command, s.Args, s.Cwd = "", nil, ""
	}
	s.Options, s.Env = takeOptions(s.Options, fields), nil
	for name, source := range env {
		if s.Env == nil {
			s.Env = map[string]EnvRef{}
		}
		s.Env[name] = EnvRef{source}
	}

	s.Auth, s.AuthOptions = "", nil
	if p.Auth != nil {
		s.AuthOptions = takeOptions(p.Auth.Options, s.authOptions(p.Auth.Plugin))
		if s.OAuth = p.Auth.Plugin == oauthPlugin; s.authPlugin() == "" {
			s.Auth = p.Auth.Plugin
		}
	}
	if p.Headers != nil && p.Auth == nil && gjson.GetBytes(p.Headers.Options, "prefixes").Exists() {
		s.Auth, s.AuthOptions = headersPlugin, p.Headers.Options
	} else if p.Headers != nil {
		takeOptions(p.Headers.Options, s.headerOptions())
	}
}

// mergeOptions adds the fields that are not empty to options.
func mergeOptions(options json.RawMessage, fields map[string]any) json.RawMessage {
	merged := map[string]json.RawMessage{}
	if options != nil && json.Unmarshal(options, &merged) != nil {
		return options // The plugin's schema will refuse it.
	}
	if merged == nil {
		merged = map[string]json.RawMessage{}
	}
	for name, field := range fields {
		switch value := marshal(field); string(value) {
		case `""`, "null", "[]", "{}":
		default:
			merged[name] = value
		}
	}
	return marshalOptions(merged)
}

// takeOptions moves options into fields, and returns the rest.
func takeOptions(options json.RawMessage, fields map[string]any) json.RawMessage {
	var rest map[string]json.RawMessage
	if json.Unmarshal(options, &rest) != nil {
		return options
	}
	for name, field := range fields {
		if json.Unmarshal(rest[name], field) == nil {
			delete(rest, name)
		}
	}
	return marshalOptions(rest)
}

func marshalOptions(options map[string]json.RawMessage) json.RawMessage {
	if len(options) == 0 {
		return nil
	}
	return marshal(options)
}

// marshal encodes a value that cannot fail to encode.
func marshal(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// additions returns the fields of s that Prime Agent does not know.
func (s *Server) additions() (names []string) {
	for _, field := range []struct {
		name string
		used bool
	}{
		{"type " + s.Type, s.Type != "http" && s.Type != stdioPlugin},
		{"auth", s.Auth != ""},
		{"options", s.Options != nil},
		{"authOptions", s.AuthOptions != nil},
		{"headersFromEnv", len(s.HeadersFromEnv) > 0},
		{"protocolVersion", s.ProtocolVersion != ""},
	} {
		if field.used {
			names = append(names, field.name)
		}
	}
	return names
}

// storedAuth is the plugin that serves a grant in auth.json when nothing names one.
func storedAuth(grantType string) *catalog.Binding {
	plugin := map[string]string{"oauth": oauthPlugin, "mcp_static_token": bearerPlugin}[grantType]
	if plugin == "" {
		return nil
	}
	return &catalog.Binding{Plugin: plugin}
}

func planOf(entry *catalog.Entry) plan {
	p := plan{Transport: entry.Transport, Auth: entry.Auth}
	if entry.Headers != nil {
		p.Headers = &catalog.Binding{Plugin: headersPlugin, Options: entry.Headers}
	}
	return p
}

func (p plan) url() string { return gjson.GetBytes(p.Transport.Options, "url").Str }

// transportName is the transport as settings and rows call it.
func (p plan) transportName() string {
	return cmp.Or(map[string]string{httpPlugin: "http"}[p.Transport.Plugin], p.Transport.Plugin)
}
