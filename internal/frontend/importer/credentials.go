package importer

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// A slot is a setting that takes the name of a variable.
type slot struct {
	// variable is the one that the entry names. If it is empty one is made up,
	// ending in suffix, which the user has to set to literal.
	variable, suffix, literal string
	// origin says where in the entry the value is, for a person.
	origin string
	fill   func(variable string)
}

// want adds a slot for a value that is a reference or a literal. It is the only
// way that either gets into the server, and a literal stays behind.
func (d *draft) want(origin, suffix, value string, fill func(string)) {
	s := slot{suffix: suffix, origin: origin, fill: fill}
	switch s.variable = d.reference(value, suffix); {
	case s.variable != "":
	case strings.TrimSpace(value) == "":
		d.notef("Not carried over: %s, which is empty.", origin)
		return
	default:
		s.literal = value
		// A shorter value, such as "true", may be in the command line by chance.
		if len(value) >= 8 && secret.IsName(suffix) && !strings.HasPrefix(value, "/") {
			d.secrets.Add(value)
		}
	}
	d.slots = append(d.slots, s)
}

// refer adds a slot for a field that holds a variable's name, unless it is empty.
func (d *draft) refer(origin, suffix, variable string, fill func(string)) {
	// People do paste the token itself there.
	if variable != "" && (!secret.IsVariableName(variable) || looksSecret(variable)) {
		d.want(origin, suffix, variable, fill)
	} else if variable != "" {
		d.slots = append(d.slots, slot{variable: variable, suffix: suffix, origin: origin, fill: fill})
	}
}

func (d *draft) setEnv(name string) func(string) {
	return func(variable string) { put(&d.server.Env, name, host.EnvRef{Env: variable}) }
}

func (d *draft) convertEnv(f fields) {
	env := f.object("env")
	for _, name := range f.list("env_vars") {
		if _, overridden := env.left[name]; !overridden {
			d.refer("env_vars", name, name, d.setEnv(name))
		}
	}
	for _, name := range env.names() {
		switch own := env.left[name].Get("env"); {
		case !secret.IsVariableName(name):
			d.refuse("a name in env is not a variable's name", "Mend the entry, and import it again.")
		case env.left[name].IsObject() && own.Type == gjson.String: // prime's own form
			d.refer("env."+name, name, own.Str, d.setEnv(name))
		default:
			d.want("env."+name, name, env.scalar(name), d.setEnv(name))
		}
	}
}

func (d *draft) convertHeaders(f fields) {
	s := &d.server
	setBearer := func(variable string) { s.BearerTokenEnvVar = variable }
	setHeader := func(name string) func(string) {
		return func(variable string) { put(&s.HeadersFromEnv, name, variable) }
	}
	headers := f.object("headers", "http_headers")
	for _, name := range headers.names() {
		origin, value := headers.prefix+name, strings.TrimSpace(headers.scalar(name))
		scheme, rest := value, ""
		if space := strings.IndexFunc(value, unicode.IsSpace); space >= 0 {
			scheme, rest = value[:space], strings.TrimSpace(value[space:])
		}
		switch authorization := strings.EqualFold(name, "Authorization"); {
		case strings.ContainsAny(name, ": "):
			d.refuse("a name in headers is not a header's name", "Mend the entry, and import it again.")
		case authorization && strings.EqualFold(scheme, "Bearer"):
			d.want(origin+` (after "Bearer")`, "TOKEN", rest, setBearer)
		case authorization && !looksSecret(scheme) && d.reference(rest, "") != "":
			d.want(origin, name, rest, func(variable string) {
				s.Auth = "headers"
				s.AuthOptions, _ = json.Marshal(map[string]map[string]string{"fromEnv": {name: variable}, "prefixes": {name: scheme + " "}})
			})
		case secret.IsName(name) || secret.IsName(scheme) || looksSecret(value) || strings.Contains(value, "$"):
			d.want(origin, name, value, setHeader(name))
		default:
			put(&s.Headers, name, value)
		}
	}
	fromEnv := f.object("env_http_headers", "headersFromEnv")
	for _, name := range fromEnv.names() {
		d.refer(fromEnv.prefix+name, name, fromEnv.text(name), setHeader(name))
	}
	d.refer("bearer_token_env_var", "TOKEN", f.text("bearer_token_env_var", "bearerTokenEnvVar"), setBearer)
	if token := f.text("bearer_token"); token != "" {
		d.want("bearer_token", "TOKEN", token, setBearer)
	}
}

// convertOAuth carries over a registered client and its scopes. With neither,
// nothing need be said: a login works for any server that asks for one.
func (d *draft) convertOAuth(f fields) {
	s := &d.server
	if f.left["oauth"].IsBool() {
		s.OAuth = f.is("oauth", true)
	}
	oauth := f.object("oauth", "auth")
	if oauth.is("enabled", false) {
		return
	}
	s.OAuthClientID = d.expand(oauth.text("clientId", "client_id", "CLIENT_ID"), "OAuth client id")
	if name, value := oauth.take("clientSecret", "client_secret", "CLIENT_SECRET"); name != "" {
		d.want(name, "CLIENT_SECRET", scalarText(value), func(variable string) { s.OAuthClientSecretEnvVar = variable })
	}
	for _, holder := range []fields{f, oauth} {
		if holder.left["scopes"].Type == gjson.String {
			s.OAuthScopes = append(s.OAuthScopes, strings.Fields(holder.text("scopes"))...)
		} else {
			s.OAuthScopes = append(s.OAuthScopes, holder.list("scopes")...)
		}
	}
	options := map[string]any{}
	if resource := f.text("oauth_resource"); resource != "" {
		options["resource"] = resource
	}
	if port := oauth.number("callbackPort"); port != 0 {
		// The client was registered with Claude Code's redirect URI.
		options["callbackHost"], options["callbackPort"] = "localhost", port
	}
	if len(options) > 0 {
		s.OAuth = true
		s.AuthOptions, _ = json.Marshal(options)
	}
	d.noteUnused(oauth)
}

// looksSecret judges a value by its form alone. As the last part of an address
// it is checked for being random, and not only for a known prefix.
func looksSecret(value string) bool {
	return len(secret.InArgs([]string{value})) > 0 || len(secret.InURL("/"+value)) > 0
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
