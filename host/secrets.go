package host

import (
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/sdk"
)

const redacted = "[REDACTED]"

// learnSettings notes the secrets that t's settings hold or refer to.
func (h *Host) learnSettings(t *target) {
	for _, b := range t.bindings() {
		values := b.variables(h.caller)
		for _, ref := range b.references {
			h.learn(values[ref.Variable], b != t.transport || secret.IsName(ref.Variable) || secret.IsName(ref.Field))
		}
		for _, name := range b.plugin.Variables {
			if secret.IsName(name) {
				h.learn(values[name], true)
			}
		}
	}
	for _, value := range append(secret.InArgs(t.server.Args), secret.InURL(t.endpoint)...) {
		h.learn(value, true)
	}
}

// learnCredential notes the secrets in what an auth plugin supplied.
func (h *Host) learnCredential(plugin string, c *sdk.Credential) {
	for name, value := range c.Headers {
		// A fixed header may be a team's name. A signature is good for one
		// request, and remembering each would crowd out the lasting secrets.
		if (plugin != headersPlugin || secret.IsName(name)) && !c.PerRequest {
			h.learn(value, true)
		}
	}
	for _, value := range c.Env {
		h.learn(value, true)
	}
	for _, value := range c.Secrets {
		h.learn(value, true)
	}
}

// learn notes a value that may be a secret, or certainly is one. A server's
// variable can as well be "production" or a folder, which its schemas mention.
func (h *Host) learn(value string, certain bool) {
	const shortest = 8
	value = strings.TrimSpace(value)
	if !certain && (len(value) < 3 || value == "true" || value == "false") {
		return // Hiding a switch such as DEBUG=1 would garble every error.
	}
	h.secrets.Add(value)
	if len(value) >= shortest && (certain || !isOrdinary(value)) {
		h.plainSecrets.Add(value)
	}
}

// A path, an origin, or a few words such as us-east-1 or sales_db.
var ordinaryValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(/.*|https?://[a-z0-9.:-]+/?|[a-z]+([-_. ]([a-z]+|\d\d?)){0,3})$`)
})

func isOrdinary(value string) bool {
	return ordinaryValue().MatchString(value) && (value[0] == '/' || !secret.IsName(value))
}

// displayURL hides what looks like a secret in a URL.
func displayURL(raw string) string { return hide(raw, secret.InURL(raw)) }

func hide(text string, secrets []string) string {
	for _, value := range secrets {
		text = strings.ReplaceAll(text, value, redacted)
	}
	return text
}

// Redacted returns a copy of s that is fit to show: whatever looks like a secret
// in its URL, arguments, headers or options is hidden.
func (s Server) Redacted() Server {
	var inOptions secret.Set
	for name, value := range s.literalHeaders() {
		if secret.IsName(name) {
			inOptions.Add(value)
		}
	}
	inOptions.Add(secret.InArgs(append(stringsIn(view(s.Options)), stringsIn(view(s.AuthOptions))...))...)
	s.Options, s.AuthOptions = inOptions.JSON(s.Options), inOptions.JSON(s.AuthOptions)

	s.URL = displayURL(s.URL)
	secrets, args, headers := secret.InArgs(s.Args), s.Args, s.Headers
	s.Args, s.Headers = nil, nil
	for _, arg := range args {
		s.Args = append(s.Args, hide(arg, secrets))
	}
	for name, value := range headers {
		if s.Headers == nil {
			s.Headers = map[string]string{}
		}
		if s.Headers[name] = value; secret.IsName(name) {
			s.Headers[name] = redacted
		}
	}
	return s
}

func stringsIn(value gjson.Result) (all []string) {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	if value.Type == gjson.JSON {
		for _, member := range value.ForEach {
			all = append(all, stringsIn(member)...)
		}
	}
	return all
}
