package addform

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// CheckVariables looks for a value where the change needs the name of a
// variable, since other clients' flags take the value. It refuses a secret, and
// returns a note for what may be a plain value. name is the server's.
func (c Change) CheckVariables(h *host.Host, name string) (notes []string, err error) {
	s := c.Set
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		source := s.Env[key].Env
		switch {
		case source == "" || hasValue(h, source):
		case secret.LooksLikeValue(key):
			return nil, secretRefused("--env", "VARIABLE", "--env VARIABLE")
		case source == key:
		case isSecretItself(key, source):
			return nil, secretRefused("--env "+key, key, "--env "+key)
		case !secret.IsVariableName(source):
			return nil, &host.Error{
				Code:    host.CodeUsage,
				Message: termtext.Line("--env " + key + " takes the name of a variable, and got a value"),
				Hint:    termtext.Line("For a plain value, use --env-value " + key + "=TEXT."),
			}
		case !strings.Contains(source, "_") && !secret.IsName(key):
			cure := program.Command("set", name, "--env-value", key+"="+source)
			notes = append(notes, fmt.Sprintf("The server gets %s from a variable called %s, which is unset. If that is the value itself, run: %s", key, source, cure))
		}
	}
	// Each flag is written up to where the name of its variable goes.
	flags := map[string]string{"--bearer-token-env-var ": s.BearerTokenEnvVar, "--oauth-client-secret-env-var ": s.OAuthClientSecretEnvVar}
	for header, variable := range s.HeadersFromEnv {
		flags["--header-env "+header+"="] = variable
	}
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		if text := flags[flag]; text != "" && !hasValue(h, text) && isSecretItself("TOKEN", text) {
			return nil, secretRefused(strings.TrimRight(flag, " ="), "VARIABLE", flag+"VARIABLE")
		}
	}
	return notes, nil
}

// isSecretItself reports whether text, given as the variable for key, is a secret instead.
func isSecretItself(key, text string) bool {
	if secret.LooksLikeValue(text) {
		return true
	}
	if !secret.IsVariableName(text) {
		return len(secret.InValue(key, text)) > 0
	}
	// A variable's name is in capitals, or is made of words: my_key or token.
	capitals := !strings.ContainsFunc(text, unicode.IsLower)
	words := !strings.ContainsFunc(text, unicode.IsDigit) && (strings.Contains(text, "_") || secret.IsName(text))
	return secret.IsName(key) && !capitals && !words
}

// hasValue reports whether a variable is in the environment or the store.
func hasValue(h *host.Host, name string) bool {
	if _, set := os.LookupEnv(name); set {
		return true
	}
	stored, _ := h.Secrets() // The host reports a damaged store when a server needs it.
	return slices.ContainsFunc(stored, func(s host.Secret) bool { return s.Name == name })
}

func secretRefused(flag, variable, cure string) error {
	return &host.Error{
		Code:    host.CodeUsage,
		Message: termtext.Line(flag + " takes the name of a variable, and got what looks like a secret"),
		Hint:    termtext.Line(fmt.Sprintf(`Store it with "%s", and use %s.`, program.Command("secret", "set", variable), cure)),
	}
}
