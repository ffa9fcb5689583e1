package resolve

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/secret"
)

// DisplayURL hides what looks like a secret in a URL.
func DisplayURL(raw string) string { return secret.HideURL(raw) }

// DisplayVariable hides a value that was written where a variable's name belongs.
func DisplayVariable(name string) string {
	if name != "" && secret.LooksLikeValue(name) {
		return secret.Redacted
	}
	return name
}

// Redacted returns a copy of the entry that is fit to show: whatever looks like a
// secret in its URL, command line, variables, headers or options is hidden.
func (e Entry) Redacted() Entry {
	e = e.Clone()
	e.RedactOptions()
	e.RedactEndpoint()
	e.BearerTokenEnvVar = DisplayVariable(e.BearerTokenEnvVar)
	e.OAuthClientSecretEnvVar = DisplayVariable(e.OAuthClientSecretEnvVar)
	for name, variable := range e.HeadersFromEnv {
		e.HeadersFromEnv[name] = DisplayVariable(variable)
	}
	for name, value := range e.Headers {
		e.Headers[name] = displayValue(name, value)
		if secret.IsName(name) {
			e.Headers[name] = secret.Redacted
		}
	}
	e.RedactEnv()
	return e
}

// RedactEnv hides whatever looks like a secret in the entry's env, which it edits in place.
func (e *Entry) RedactEnv() {
	for name, value := range e.Env {
		value.Value, value.Expand = displayValue(name, value.Value), displayValue(name, value.Expand)
		if value.Default != nil {
			value.Default = new(displayValue(name, *value.Default))
		}
		value.Env = DisplayVariable(value.Env)
		e.Env[name] = value
	}
}

func displayValue(name, value string) string { return secret.Hide(secret.SplitValue(name, value)) }

// RedactEndpoint hides whatever looks like a secret in the URL or command line,
// and reports whether there was any.
func (e *Entry) RedactEndpoint() bool {
	words := append([]string{e.Command}, e.Args...)
	shown, url := secret.HideArgs(words), DisplayURL(e.URL)
	if url == e.URL && slices.Equal(shown, words) {
		return false
	}
	e.URL, e.Command, e.Args = url, shown[0], shown[1:]
	return true
}

// RedactOptions hides whatever looks like a secret in the options of the entry's plugins.
func (e *Entry) RedactOptions() {
	var inOptions secret.Set
	for name, value := range e.LiteralHeaders() {
		if secret.IsName(name) {
			inOptions.Keep(value)
		}
	}
	for _, options := range [][]byte{e.Options, e.AuthOptions} {
		inOptions.Keep(secret.InArgs(wordsOf("", gjson.ParseBytes(options)))...)
	}
	e.Options, e.AuthOptions = inOptions.JSON(e.Options), inOptions.JSON(e.AuthOptions)
}

// wordsOf spells options as a command line, where a secret is known by the flag before it.
func wordsOf(name string, value gjson.Result) (words []string) {
	switch {
	// An option such as "token" names a variable, and a header's prefix ends in a space.
	case value.Type == gjson.String && (name == "" || secret.IsSafeName(value.Str) || strings.HasSuffix(value.Str, " ")):
		words = []string{value.Str}
	case value.Type == gjson.String:
		words = []string{"--" + name, value.Str}
	case value.Type == gjson.JSON:
		for key, member := range value.ForEach {
			words = append(words, wordsOf(key.Str, member)...)
		}
	}
	return words
}
