package conn

import (
	"path/filepath"
	"slices"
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
	// distinctive are the credentials that no ordinary text holds by chance. Only they
	// are redacted from data, where a password such as "postgres" would garble a tool's name.
	distinctive secret.CarefulSet
}

// Text redacts the text of an error or a log.
func (s *Secrets) Text(text string) string { return s.all.Text(text) }

// JSON redacts the JSON of an error or a log.
func (s *Secrets) JSON(raw []byte) []byte { return s.all.JSON(raw) }

// Data redacts JSON that a program will use, such as a tool's definition.
func (s *Secrets) Data(raw []byte) []byte { return s.distinctive.JSON(raw) }

// Keep adds credentials that last as long as the connection.
func (s *Secrets) Keep(values ...string) {
	for _, value := range values {
		s.all.Keep(value)
		if !isOneWord(value) {
			s.distinctive.Keep(value)
		}
	}
}

// rotate adds a credential that a later one may replace. The oldest are forgotten.
func (s *Secrets) rotate(value string) {
	s.all.Add(value)
	if !isOneWord(value) {
		s.distinctive.Add(value)
	}
}

func isOneWord(value string) bool {
	const shortest, longestWord = 8, 11
	value = strings.TrimSpace(value)
	return len(value) < shortest || (len(value) <= longestWord && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) }))
}

// keepFound adds what a name or a place shows to be a credential. Unlike one that
// we send, it may be a weak password of the server's own, and so an ordinary word.
func (s *Secrets) keepFound(values []string) {
	s.all.Keep(values...)
	s.distinctive.Keep(slices.DeleteFunc(values, func(value string) bool { return !secret.IsDistinctive(value) })...)
}

// learnValue keeps the secrets in a variable or a header. A guess by shape never edits data.
func (s *Secrets) learnValue(name, value string) {
	s.all.Keep(secret.InValue(name, value)...)
	credentials := secret.Credentials(name, value)
	if len(credentials) > 0 {
		// However weak its password, a whole connection string is no ordinary text.
		s.keepFound(append(credentials, value))
	}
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
	s.learnVariables(t, values)
	for _, entry := range sdk.Ambient(t.View.Environ()) {
		// A proxy or a package mirror may have a password or a token in its address.
		_, value, _ := strings.Cut(entry, "=")
		if strings.ContainsAny(value, "@?") {
			for address := range strings.FieldsSeq(value) {
				s.all.Keep(secret.InURL(address)...)
				s.keepFound(secret.CredentialsInArgs([]string{address}))
			}
		}
	}
	plan := t.FilledPlan(values)
	s.all.Keep(slices.Concat(secret.InArgs(plan.CommandLine()), secret.InURL(plan.URL()))...)
	s.keepFound(secret.CredentialsInArgs(append(plan.CommandLine(), plan.URL())))
}

func (s *Secrets) learnVariables(t *resolve.Target, values resolve.Values) {
	const shortest = 6 // A shorter value would garble errors, and is seldom a key.
	inTemplates := t.Entry.TemplateVariables()
	for name, variable := range t.Variables {
		value := values[name]
		s.learnValue(name, value)
		isKeptOut := variable.Stored != nil || (slices.Contains(inTemplates, name) && len(value) >= shortest && !filepath.IsAbs(value))
		if isKeptOut || secret.MayBePassword(name, value) {
			s.all.Keep(value)
		}
		// The store also holds regions and ids. What looks like a key there is one.
		if variable.Stored != nil && !secret.IsName(name) {
			s.keepFound(secret.InValue(name, value))
			if secret.MayBePassword(name, value) {
				s.keepFound([]string{value})
			}
		}
	}
	for name, value := range t.Entry.Env {
		s.learnValue(name, values[value.Env])
	}
	for name, value := range t.ChildEnv(values) {
		s.learnValue(name, value)
	}
}

// LearnCredential adds the secrets in what an auth plugin supplied.
func (s *Secrets) LearnCredential(plugin string, c *sdk.Credential) {
	for name, value := range c.Headers {
		switch {
		case plugin == resolve.HeadersPlugin && secret.IsName(name):
			s.Keep(value)
		case plugin == resolve.HeadersPlugin:
			s.learnValue(name, value) // It may be only a team's name.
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
