package resolve

import (
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/secret"
)

// DisplayURL hides what looks like a secret in a URL.
func DisplayURL(raw string) string { return secret.Hide(raw, secret.InURL(raw)) }

// DisplayVariable hides a value that was written where a variable's name belongs.
func DisplayVariable(name string) string {
	if name != "" && secret.LooksLikeValue(name) {
		return secret.Redacted
	}
	return name
}

// displayArgs hides the secrets of a command line, in place.
func displayArgs(words []string) []string {
	secrets := secret.InArgs(words)
	for i, word := range words {
		words[i] = secret.Hide(word, secrets)
	}
	return words
}

// Redacted returns a copy of the entry that is fit to show: whatever looks like a
// secret in its URL, arguments, variables, headers or options is hidden.
func (e Entry) Redacted() Entry {
	e = e.Clone()
	e.RedactOptions()
	e.URL = DisplayURL(e.URL)
	e.BearerTokenEnvVar = DisplayVariable(e.BearerTokenEnvVar)
	e.OAuthClientSecretEnvVar = DisplayVariable(e.OAuthClientSecretEnvVar)
	for name, variable := range e.HeadersFromEnv {
		e.HeadersFromEnv[name] = DisplayVariable(variable)
	}
	e.Args = displayArgs(e.Args)
	for name, value := range e.Headers {
		e.Headers[name] = secret.Hide(value, secret.InArgs([]string{value}))
		if secret.IsName(name) {
			e.Headers[name] = secret.Redacted
		}
	}
	for name, value := range e.Env {
		value.Value = secret.Hide(value.Value, secret.InValue(name, value.Value))
		value.Expand = secret.Hide(value.Expand, secret.InValue(name, value.Expand))
		if value.Default != nil {
			value.Default = new(secret.Hide(*value.Default, secret.InValue(name, *value.Default)))
		}
		value.Env = DisplayVariable(value.Env)
		e.Env[name] = value
	}
	return e
}

// RedactOptions hides whatever looks like a secret in the options of the entry's plugins.
func (e *Entry) RedactOptions() {
	var inOptions secret.Set
	for name, value := range e.LiteralHeaders() {
		if secret.IsName(name) {
			inOptions.Keep(value)
		}
	}
	inOptions.Keep(secret.InArgs(stringsIn(gjson.ParseBytes(e.Options)))...)
	inOptions.Keep(secret.InArgs(stringsIn(gjson.ParseBytes(e.AuthOptions)))...)
	e.Options, e.AuthOptions = inOptions.JSON(e.Options), inOptions.JSON(e.AuthOptions)
}

func stringsIn(value gjson.Result) (all []string) {
	switch value.Type {
	case gjson.String:
		all = append(all, value.Str)
	case gjson.JSON:
		for _, member := range value.ForEach {
			all = append(all, stringsIn(member)...)
		}
	}
	return all
}
