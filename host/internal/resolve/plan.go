package resolve

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// Prime Agent's fields are shorthand for these plugins and their options. This
// file is all that the host knows about them.
const (
	HTTPPlugin    = "streamable-http"
	SSEPlugin     = "sse"
	StdioPlugin   = "stdio"
	BearerPlugin  = "bearer-env"
	OAuthPlugin   = "oauth"
	HeadersPlugin = "headers"
)

// A Plan is the plugins of a connection, with their options. Auth and Headers may be nil.
type Plan struct {
	Transport     catalog.Binding
	Auth, Headers *catalog.Binding
}

// PlanOf returns a service's plan.
func PlanOf(service *catalog.Entry) Plan {
	p := Plan{Transport: service.Transport, Auth: service.Auth}
	if service.Headers != nil {
		p.Headers = &catalog.Binding{Plugin: HeadersPlugin, Options: service.Headers}
	}
	return p
}

// Plan spells out the entry's shorthand.
func (e *Entry) Plan() Plan {
	required := map[string]string{}
	for name, value := range e.Env {
		if value.Required() {
			required[name] = value.Env
		}
	}
	p := Plan{Transport: catalog.Binding{Plugin: e.TransportPlugin(), Options: mergeOptions(e.Options, e.transportOptions(&required))}}
	if plugin := e.AuthPlugin(); plugin != "" {
		p.Auth = &catalog.Binding{Plugin: plugin, Options: mergeOptions(e.AuthOptions, e.authOptions(plugin))}
	}
	if options := mergeOptions(nil, e.headerOptions()); options != nil {
		p.Headers = &catalog.Binding{Plugin: HeadersPlugin, Options: options}
	}
	return p
}

// WithPlan returns the entry with p in place of its own plan. It uses shorthand
// wherever there is any, so that Prime Agent can read as many entries as possible.
// Only an entry that is about to be saved or handed over needs this.
func (e Entry) WithPlan(p Plan) Entry {
	e.URL, e.Command, e.Args, e.Cwd = "", "", nil, ""
	e.Headers, e.HeadersFromEnv, e.OptionalHeaders, e.OAuthScopes = nil, nil, nil, nil
	e.Type = p.TransportName()

	var required map[string]string
	fields := map[string]any{"url": &e.URL}
	if e.Type == StdioPlugin {
		fields = e.transportOptions(&required)
	}
	e.Options = takeOptions(p.Transport.Options, fields)
	env := map[string]EnvValue{}
	for name, value := range e.Env {
		if !value.Required() {
			env[name] = value
		}
	}
	for name, variable := range required {
		env[name] = EnvValue{Env: variable}
	}
	e.Env = env

	e.Auth, e.AuthOptions = "", nil
	if p.Auth != nil {
		e.AuthOptions = takeOptions(p.Auth.Options, e.authOptions(p.Auth.Plugin))
		e.OAuth = p.Auth.Plugin == OAuthPlugin
		if e.AuthPlugin() == "" {
			e.Auth = p.Auth.Plugin
		}
	}
	switch {
	case p.Headers == nil:
	case p.Auth == nil && gjson.GetBytes(p.Headers.Options, "prefixes").Exists():
		e.Auth, e.AuthOptions = HeadersPlugin, p.Headers.Options
	default:
		takeOptions(p.Headers.Options, e.headerOptions())
	}
	return e
}

// TransportPlugin returns the transport that the entry names or implies.
func (e *Entry) TransportPlugin() string {
	switch {
	case e.Type == "http", e.Type == "" && e.URL != "":
		return HTTPPlugin
	case e.Type == "":
		return StdioPlugin
	}
	return e.Type
}

// AuthPlugin returns the auth plugin that the entry names or implies, or "".
func (e *Entry) AuthPlugin() string {
	switch {
	case e.Auth != "":
		return e.Auth
	case e.BearerTokenEnvVar != "":
		return BearerPlugin
	case e.OAuth:
		return OAuthPlugin
	}
	return ""
}

// LiteralHeaders returns the headers whose values are written in the entry.
func (e *Entry) LiteralHeaders() map[string]string {
	headers := map[string]string{}
	if e.Auth == HeadersPlugin {
		takeOptions(e.AuthOptions, map[string]any{"values": &headers})
	}
	if headers == nil {
		return maps.Clone(e.Headers)
	}
	maps.Copy(headers, e.Headers)
	return headers
}

// withHome returns the entry with ~ written out in its command line.
func (e Entry) withHome() *Entry {
	e.Command, e.Args, e.Cwd = expandHome(e.Command), expandHomes(e.Args), expandHome(e.Cwd)
	return &e
}

// These three pair each option of a plugin with the field that stands for it.

func (e *Entry) transportOptions(env *map[string]string) map[string]any {
	return map[string]any{"url": &e.URL, "command": &e.Command, "args": &e.Args, "cwd": &e.Cwd, "env": env}
}

func (e *Entry) authOptions(plugin string) map[string]any {
	switch plugin {
	case BearerPlugin:
		return map[string]any{"variable": &e.BearerTokenEnvVar}
	case OAuthPlugin:
		return map[string]any{
			"clientId":             &e.OAuthClientID,
			"clientSecretVariable": &e.OAuthClientSecretEnvVar,
			"clientMetadataUrl":    &e.OAuthClientMetadataURL,
			"scopes":               &e.OAuthScopes,
		}
	}
	return nil
}

func (e *Entry) headerOptions() map[string]any {
	return map[string]any{"values": &e.Headers, "fromEnv": &e.HeadersFromEnv, "optional": &e.OptionalHeaders}
}

// headerIsOptional takes the field of a reference, which ends in the header's name.
func (e *Entry) headerIsOptional(field string) bool {
	return slices.Contains(e.OptionalHeaders, strings.TrimPrefix(field, "fromEnv."))
}

// URL returns the server's address, or "" if it has none.
func (p Plan) URL() string { return gjson.GetBytes(p.Transport.Options, "url").Str }

// Cwd returns where a local server runs, or "" if it runs where its caller does.
func (p Plan) Cwd() string { return gjson.GetBytes(p.Transport.Options, "cwd").Str }

// Args returns a local server's arguments.
func (p Plan) Args() (args []string) {
	for _, arg := range gjson.GetBytes(p.Transport.Options, "args").Array() {
		args = append(args, arg.Str)
	}
	return args
}

// CommandLine returns a local server's program and arguments, or nil.
func (p Plan) CommandLine() []string {
	command := gjson.GetBytes(p.Transport.Options, "command").Str
	if p.Transport.Plugin != StdioPlugin || command == "" {
		return nil
	}
	return append([]string{command}, p.Args()...)
}

// TransportName is the transport as settings and rows call it.
func (p Plan) TransportName() string {
	if p.Transport.Plugin == HTTPPlugin {
		return "http"
	}
	return p.Transport.Plugin
}

// UsesOAuth reports whether the auth plugin is the built-in OAuth.
func (p Plan) UsesOAuth() bool { return p.Auth != nil && p.Auth.Plugin == OAuthPlugin }

// Uses reports whether the plan names that plugin.
func (p Plan) Uses(plugin string) bool {
	return p.Transport.Plugin == plugin || (p.Auth != nil && p.Auth.Plugin == plugin)
}

// Display writes the URL or command line with no secret and no control code.
func (p Plan) Display() string {
	words := p.CommandLine()
	if words == nil {
		return termtext.Line(DisplayURL(p.URL()))
	}
	return termtext.Line(termtext.ShellJoin(secret.HideArgs(words)...))
}

func speaksHTTP(transport string) bool { return transport == HTTPPlugin || transport == SSEPlugin }

// authForGrant returns the plugin that serves a stored grant when nothing names one, or nil.
func authForGrant(grantType string) *catalog.Binding {
	switch grantType {
	case "oauth", "mcp_oauth", "mcp_dpop":
		return &catalog.Binding{Plugin: OAuthPlugin}
	case "mcp_static_token":
		return &catalog.Binding{Plugin: BearerPlugin}
	}
	return nil
}

// mergeOptions adds the fields that are not empty to options.
func mergeOptions(options json.RawMessage, fields map[string]any) json.RawMessage {
	var given map[string]json.RawMessage
	if options != nil && json.Unmarshal(options, &given) != nil {
		return options // The plugin's schema will refuse it.
	}
	merged := map[string]json.RawMessage{}
	maps.Copy(merged, given)
	for name, field := range fields {
		value := Marshal(field)
		if !slices.Contains([]string{`""`, "null", "[]", "{}"}, string(value)) {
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
	return Marshal(options)
}

// Marshal encodes a value that cannot fail to encode. Stored fingerprints are
// taken of its output, so that must not change.
func Marshal(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// expandHome leaves ~ as it is if there is no home directory, and the error that
// follows then names the path.
func expandHome(path string) string {
	expanded, _ := tilde.Expand(path)
	return expanded
}

func expandHomes(paths []string) (expanded []string) {
	for _, path := range paths {
		expanded = append(expanded, expandHome(path))
	}
	return expanded
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
