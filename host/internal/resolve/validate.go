package resolve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// Validate checks what can be checked without knowing the plugins.
func (e *Entry) Validate() error {
	return cmp.Or(e.validateShape(), e.validateTemplates(), e.validateEnv(), e.validateHeaders(), e.validatePaths(), e.validateSandbox())
}

func (e *Entry) validateShape() error {
	local := e.Command != "" || len(e.Args) > 0 || e.Cwd != "" || len(e.Env) > 0
	oauthOverruled := e.OAuth && e.Auth != OAuthPlugin
	bearerOverruled := e.BearerTokenEnvVar != "" && e.Auth != BearerPlugin
	switch transport := e.TransportPlugin(); {
	case e.URL != "" && local:
		return errors.New("a server has a url or a command (with args, cwd and env), not both")
	case transport == StdioPlugin && e.Command == "" && e.Options == nil:
		return errors.New("a stdio server needs a command")
	case speaksHTTP(transport) && e.URL == "" && e.Options == nil:
		return errors.New("an HTTP server needs a url")
	case transport == StdioPlugin && (e.OAuth || e.BearerTokenEnvVar != "" || len(e.Headers)+len(e.HeadersFromEnv) > 0):
		return errors.New("OAuth, bearer tokens and headers are for HTTP servers; a stdio server takes credentials through env")
	case transport == StdioPlugin && e.TLS != nil:
		return errors.New("tls is for a server with a url")
	case e.Auth != "" && (oauthOverruled || bearerOverruled):
		return fmt.Errorf("auth is %q, but oauth or bearerTokenEnvVar picks another plugin", e.Auth)
	case !isJSON(e.Options) || !isJSON(e.AuthOptions):
		return errors.New("a plugin's options must be a JSON object")
	case e.AuthOptions != nil && e.AuthPlugin() == "":
		return errors.New("authOptions needs an auth plugin")
	case strings.ContainsRune(e.Command+e.Cwd+strings.Join(e.Args, ""), 0):
		return errors.New("the command line holds a NUL character")
	case !utf8.ValidString(strings.Join(slices.Concat([]string{e.Command, e.Cwd}, e.Args), " ")):
		return errors.New("the command line holds bytes that are not UTF-8, which prime cannot pass on")
	case e.StartupTimeoutMs < 0 || e.CallTimeoutMs < 0:
		return errors.New("a timeout must be positive")
	}
	return nil
}

func isJSON(options json.RawMessage) bool { return len(options) == 0 || json.Valid(options) }

func (e *Entry) validateEnv() error {
	for _, name := range sortedKeys(e.Env) {
		value := e.Env[name]
		text := value.Value
		if value.Default != nil {
			text = *value.Default
		}
		switch p := placeholder.Unexpanded(text); {
		case !secret.IsVariableName(name):
			return fmt.Errorf("env: %q is not a variable's name", name)
		case value.Env != "" && !isVariable(value.Env):
			return valueForVariable("env."+name, name)
		case !utf8.ValidString(text + value.Expand):
			return fmt.Errorf("env.%s holds bytes that are not UTF-8, which prime cannot pass on", name)
		case strings.ContainsRune(text+value.Expand, 0):
			return fmt.Errorf("env.%s holds a NUL character", name)
		case p.Name != "":
			return failure.New(failure.InvalidSettings, "env.%s holds the placeholder %s, which prime does not expand", name, p).
				WithRemedy(failure.EditSettings, `Write {"env": %q} in its place, or use --env %s=%s. For text around it, write {"expand": "…"} or add --expand.`, p.Name, name, p.Name)
		case text != "" && len(secret.InValue(name, text)) > 0:
			return failure.New(failure.InvalidSettings, "env.%s looks like a secret, which does not belong in the settings", name).
				WithRemedy(failure.StoreSecret, `Run "%s", and refer to it with --env %s, or as {"env": %q}.`, program.Command("secret", "set", name), name, name).
				WithVariables(name)
		}
	}
	return nil
}

func (e *Entry) validateHeaders() error {
	literal := e.LiteralHeaders()
	for _, headers := range []map[string]string{literal, e.HeadersFromEnv} {
		for _, name := range sortedKeys(headers) {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name]) {
				return fmt.Errorf("the header %q has a name or value that HTTP does not allow", name)
			}
		}
	}
	for _, name := range sortedKeys(literal) {
		p := placeholder.Unexpanded(literal[name])
		if p.Name == "" {
			continue
		}
		cure := fmt.Sprintf(`"headersFromEnv": {%q: %q} (--header-env)`, name, p.Name)
		if strings.EqualFold(name, "Authorization") && strings.EqualFold(literal[name], "Bearer "+p.Text) {
			cure = fmt.Sprintf(`"bearerTokenEnvVar": %q (--bearer-token-env-var)`, p.Name)
		}
		return failure.New(failure.InvalidSettings, "the header %s holds the placeholder %s, which prime does not expand", name, p).
			WithRemedy(failure.EditSettings, "Replace that header with %s.", cure)
	}
	return nil
}

// validatePaths insists on whole paths, which mean the same wherever the caller is.
func (e *Entry) validatePaths() error {
	isRelative := func(path string) bool { return !filepath.IsAbs(expandHome(path)) }
	if slices.ContainsFunc(e.Roots, func(root string) bool { return root != Here && isRelative(root) }) {
		return errors.New(`each of roots must be ".", an absolute path, or begin with ~/`)
	}
	if e.TLS == nil {
		return nil
	}
	for _, path := range []string{e.TLS.ClientCert, e.TLS.ClientKey, e.TLS.CA} {
		if path != "" && isRelative(path) {
			return errors.New("each file in tls must be an absolute path, or begin with ~/")
		}
	}
	if e.TLS.ClientKey != "" && e.TLS.ClientCert == "" {
		return errors.New("tls.clientKey needs tls.clientCert")
	}
	return nil
}

func validateURL(raw string, isTemplate, httpOnly bool) error {
	if p := placeholder.Unexpanded(raw); p.Name != "" && !isTemplate {
		return failure.New(failure.InvalidSettings, "the url holds the placeholder %s, which prime does not expand", p).
			WithRemedy(failure.EditSettings, `Add --expand, or write the url as {"expand": "…"}. A variable can stand only after the host.`)
	}
	u, err := url.Parse(raw)
	isHTTP := err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
	switch {
	case err != nil, u.Scheme == "", httpOnly && !isHTTP:
		return errors.New("the url must be a whole http:// or https:// address")
	case u.User != nil:
		return errors.New("the url must not hold a user name or password")
	}
	return nil
}

// isVariable reports whether text is the name of a variable, and not its value.
func isVariable(text string) bool {
	return secret.IsVariableName(text) && len(secret.InArgs([]string{text})) == 0
}

func valueForVariable(field, suggestedName string) error {
	return failure.New(failure.InvalidSettings, "%s takes the name of an environment variable, never its value", field).
		WithRemedy(failure.StoreSecret, `Run "%s" to store the value, and give that name.`, program.Command("secret", "set", suggestedName))
}
