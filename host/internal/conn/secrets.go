package conn

import (
	"path/filepath"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/sdk"
)

// Secrets are the values that one connection must not let out. They are applied
// to its own output alone. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	// all are redacted from errors and logs.
	all secret.Set
	// distinctive are those that no ordinary text holds by chance. Only they are
	// redacted from data, where a password such as "postgres" would garble a tool's name.
	distinctive secret.Set
}

// Text redacts the text of an error or a log.
func (s *Secrets) Text(text string) string { return s.all.Text(text) }

// JSON redacts the JSON of an error or a log.
func (s *Secrets) JSON(raw []byte) []byte { return s.all.JSON(raw) }

// Data redacts JSON that a program will use, such as a tool's definition.
func (s *Secrets) Data(raw []byte) []byte { return s.distinctive.JSON(raw) }

// Keep adds secrets that last as long as the connection.
func (s *Secrets) Keep(values ...string) {
	for _, value := range values {
		s.all.Keep(value)
		if isDistinctive(value) {
			s.distinctive.Keep(value)
		}
	}
}

// rotate adds a secret that a later one may replace. The oldest are forgotten.
func (s *Secrets) rotate(value string) {
	s.all.Add(value)
	if isDistinctive(value) {
		s.distinctive.Add(value)
	}
}

func isDistinctive(value string) bool {
	const shortest, longestWord = 8, 11
	value = strings.TrimSpace(value)
	isWord := len(value) <= longestWord && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
	return len(value) >= shortest && !isWord
}

// learnSettings keeps the secrets that t's settings hold or refer to.
func (s *Secrets) learnSettings(t *resolve.Target, values resolve.Values) {
	for _, b := range t.Bindings() {
		// The stdio plugin marks all of env, most of which is no secret.
		if b.Plugin.Name == resolve.StdioPlugin {
			continue
		}
		for _, ref := range b.References {
			if b.Plugin.Name == resolve.HeadersPlugin && !secret.IsName(ref.Field) {
				s.all.Keep(values[ref.Variable]) // It may be a team's name, which tools mention.
			} else {
				s.Keep(values[ref.Variable])
			}
		}
	}
	for name, variable := range t.Variables {
		s.Keep(secret.InValue(name, values[name])...)
		if variable.Stored != nil || secret.MayBePassword(name, values[name]) {
			s.Keep(values[name])
		}
	}
	for name, value := range t.Entry.Env {
		if value.Env != "" && value.Env != name {
			s.Keep(secret.InValue(name, values[value.Env])...)
		}
	}
	for _, entry := range sdk.Ambient(t.View.Environ()) {
		// A proxy or a package mirror may have a password or a token in its address.
		_, value, _ := strings.Cut(entry, "=")
		if strings.ContainsAny(value, "@?") {
			for address := range strings.FieldsSeq(value) {
				s.Keep(secret.InURL(address)...)
			}
		}
	}
	for _, name := range t.Entry.TemplateVariables() {
		// A short value or a path would garble errors, and is seldom a key.
		if value := values[name]; len(value) >= 6 && !filepath.IsAbs(value) {
			s.all.Keep(value)
		}
	}
	for name, value := range t.ChildEnv(values) {
		s.Keep(secret.InValue(name, value)...)
	}
	plan := t.FilledPlan(values)
	s.Keep(secret.InArgs(plan.CommandLine())...)
	s.Keep(secret.InURL(plan.URL())...)
}

// LearnCredential adds the secrets in what an auth plugin supplied.
func (s *Secrets) LearnCredential(plugin string, c *sdk.Credential) {
	for name, value := range c.Headers {
		switch {
		case plugin == resolve.HeadersPlugin && secret.IsName(name):
			s.Keep(value)
		case plugin == resolve.HeadersPlugin:
			s.Keep(secret.InValue(name, value)...) // It may be only a team's name.
		case !c.PerRequest: // A signature is good for one request.
			s.rotate(value)
		}
	}
	for _, value := range c.Env {
		s.rotate(value)
	}
	for _, value := range c.Secrets {
		s.rotate(value)
	}
}
