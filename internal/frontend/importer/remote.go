package importer

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

func (d *draft) convertURL(address string, f fields) {
	s := &d.server
	s.URL, s.Expand.URL = d.convertText(strings.TrimSpace(address), "url")
	if s.Type == "" {
		s.Type = d.guessType()
	}
	d.convertHeaders(f)
	d.convertOAuth(f)
}

func (d *draft) guessType() string {
	u, err := url.Parse(d.server.URL)
	if err == nil && path.Base(u.Path) == "sse" {
		return "sse"
	}
	if d.client == clients.Gemini {
		d.notef(`It is saved as streamable HTTP. If it speaks only the older SSE, set its type to "sse".`)
	}
	return "http"
}

func (d *draft) convertHeaders(f fields) {
	headers := f.object("headers", "http_headers")
	for _, name := range headers.names() {
		d.convertHeader(slot{kind: headerSlot, key: name, origin: headers.prefix + name}, strings.TrimSpace(headers.scalar(name)))
	}
	optional := f.list("optionalHeaders")
	for _, field := range []string{"env_http_headers", "headersFromEnv"} {
		fromEnv := f.object(field)
		for _, name := range fromEnv.names() {
			// Codex leaves out a header whose variable is unset.
			isOptional := field == "env_http_headers" || slices.Contains(optional, name)
			d.refer(slot{kind: headerSlot, key: name, origin: fromEnv.prefix + name, optional: isOptional}, fromEnv.text(name))
		}
	}
	d.refer(slot{kind: bearerSlot, origin: "bearer_token_env_var"}, f.text("bearer_token_env_var", "bearerTokenEnvVar"))
	if token := f.text("bearer_token"); token != "" {
		d.want(slot{kind: bearerSlot, origin: "bearer_token"}, token)
	}
}

func (d *draft) convertHeader(s slot, value string) {
	scheme, rest := value, ""
	if space := strings.IndexFunc(value, unicode.IsSpace); space >= 0 {
		scheme, rest = value[:space], strings.TrimSpace(value[space:])
	}
	authorization := strings.EqualFold(s.key, "Authorization")
	_, restIsReference := d.reference(rest, "")
	restIsPrompt := strings.HasPrefix(rest, "${input:") && strings.Index(rest, "}") == len(rest)-1
	switch {
	case strings.ContainsAny(s.key, ": "):
		d.refuse("a name in headers is not a header's name", mendEntry)
	case authorization && strings.EqualFold(scheme, "Bearer"):
		d.want(slot{kind: bearerSlot, origin: s.origin + ` (after "Bearer")`}, rest)
	case authorization && (restIsReference || restIsPrompt) && !secret.LooksLikeValue(scheme):
		s.kind, s.scheme = schemeSlot, scheme
		d.want(s, rest)
	case secret.IsName(s.key) || secret.IsName(scheme) || isSecretValue(s.key, value) || len(placeholder.All(value)) > 0:
		d.want(s, value)
	default:
		put(&d.server.Headers, s.key, value)
	}
}

// convertOAuth carries over a registered client and its scopes. A server with
// neither needs no setting, as a login works for any server that asks for one.
func (d *draft) convertOAuth(f fields) {
	s := &d.server
	if f.left["oauth"].IsBool() {
		s.OAuth = f.is("oauth", true)
	}
	saysOAuth := f.left["oauth"].IsObject() && len(f.left["oauth"].Map()) == 0 // As export writes it.
	s.OAuth = s.OAuth || saysOAuth
	oauth := f.object("oauth", "auth")
	if oauth.is("enabled", false) {
		return
	}
	d.convertClientID(cmp.Or(oauth.text("clientId", "client_id", "CLIENT_ID"), f.text("oauthClientId")))
	s.OAuthClientMetadataURL = f.text("oauthClientMetadataUrl")
	d.refer(slot{kind: clientSecretSlot, origin: "oauthClientSecretEnvVar"}, f.text("oauthClientSecretEnvVar"))
	if name, value := oauth.take("clientSecret", "client_secret", "CLIENT_SECRET"); name != "" {
		d.want(slot{kind: clientSecretSlot, origin: name}, scalarText(value))
	}
	s.OAuthScopes = append(f.words("scopes", "oauthScopes"), oauth.words("scopes", "scope")...)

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

// convertClientID saves the present value of a reference. An id is not a secret,
// and prime has no way to name a variable for one.
func (d *draft) convertClientID(id string) {
	d.server.OAuthClientID = d.withEnvironment(id)
	switch d.server.OAuthClientID {
	case id:
	case "":
		d.server.OAuth = true
		_, unset := d.settle(id, "the OAuth client id")
		d.notef(`Its OAuth client id comes from %s, which is unset. Give the id with "%s".`, strings.Join(unset, ", "), program.Command("set", "NAME", "--oauth-client-id", "ID"))
	default:
		d.notef("The present value of its OAuth client id is saved.")
	}
}
