// Package secret recognises credentials and keeps them out of text.
//
// [IsName], [InValue], [InArgs] and [InURL] guess which parts of a user's
// settings are secret. A [Set] redacts values that are known to be.
package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/camel"
)

// IsName reports whether the name of a header, variable, flag or query
// parameter suggests that its value is a credential.
func IsName(name string) bool {
	words := splitWords(name)
	if len(words) == 0 || isSwitch(words[0]) || isDescriptor(words[len(words)-1]) {
		return false
	}
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		if isCredentialWord(word) || isCredentialKey(previous, word) || i == len(words)-1 && isCredentialEnding(previous, word) {
			return true
		}
	}
	return false
}

// splitWords returns the words of name in lower case, without their digits.
func splitWords(name string) []string {
	var words []string
	for word := range camel.Words(strings.ReplaceAll(name, "OAuth", "Oauth")) {
		words = append(words, strings.FieldsFunc(strings.ToLower(word), unicode.IsDigit)...)
	}
	return words
}

// isCredentialWord matches suffixes too, for names such as PGPASSWORD.
func isCredentialWord(word string) bool {
	return slices.ContainsFunc([]string{
		"token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "authorization",
		"cookie", "cookies", "bearer", "jwt", "apikey", "accesskey", "secretkey", "privatekey", "authkey",
	}, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}

// isCredentialKey matches anywhere in a name, as in API_KEY_PROD.
func isCredentialKey(previous, word string) bool {
	return (word == "key" || word == "keys") && slices.Contains([]string{"access", "api", "private"}, previous)
}

// isCredentialEnding judges words that mean a credential only at the end of a name.
func isCredentialEnding(previous, word string) bool {
	switch word {
	case "auth", "authentication", "pass", "passcode", "passwords", "pat", "pw", "secrets", "sig", "signature":
		return true
	case "pwd": // Alone, it is the working directory.
		return previous != ""
	case "tokens": // Most are counts of a model's tokens.
		return slices.Contains([]string{"access", "api", "auth", "bearer"}, previous)
	case "key":
		return !slices.Contains([]string{
			"cache", "foreign", "idempotency", "issue", "object", "partition", "primary",
			"project", "public", "routing", "sort", "space",
		}, previous)
	}
	return false
}

// isVagueName reports whether only an ending such as "key" makes name a credential's.
func isVagueName(name string) bool {
	words := splitWords(name)
	last := len(words) - 1
	return slices.Contains([]string{"key", "auth", "authentication", "signature"}, words[last]) && !IsName(strings.Join(words, "_")+"_of")
}

// isSwitch matches the first word of names such as --no-auth and max-token.
func isSwitch(word string) bool {
	return slices.Contains([]string{"allow", "disable", "enable", "max", "min", "no", "require", "skip", "use"}, word)
}

// isDescriptor matches the last word of names that tell about a credential
// without holding one, such as TOKEN_FILE.
func isDescriptor(word string) bool {
	return slices.Contains([]string{
		"algorithm", "arn", "audience", "backend", "budget", "cmd", "command", "count", "dir", "directory",
		"disabled", "domain", "email", "enabled", "endpoint", "env", "expiry", "file", "folder", "format", "helper",
		"host", "id", "interval", "issuer", "length", "lifetime", "limit", "location", "method", "minutes", "mode",
		"ms", "name", "path", "port", "prefix", "provider", "region", "required", "scope", "scopes", "seconds",
		"secure", "server", "size", "source", "stdin", "store", "timeout", "ttl", "type", "uri", "url", "user",
		"username", "var", "version",
	}, word)
}

// namesIdentifier reports whether a random value under name, such as the UUID in
// TENANT_ID, only says which thing is meant.
func namesIdentifier(name string) bool {
	words := splitWords(name)
	if len(words) == 0 || slices.Contains(words, "session") || slices.ContainsFunc(words, isCredentialWord) {
		return false
	}
	return slices.Contains([]string{
		"account", "authority", "branch", "bucket", "checksum", "commit", "deployment", "digest", "dir",
		"directory", "file", "fingerprint", "folder", "guid", "hash", "id", "ids", "image", "issuer", "model", "name",
		"org", "organization", "path", "project", "ref", "revision", "sha", "subscription", "tenant", "uuid",
		"version", "workspace",
	}, words[len(words)-1])
}

// IsVariableName reports whether name can be that of an environment variable,
// which is how settings refer to a secret.
func IsVariableName(name string) bool {
	const digits, others = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && !strings.Contains(digits, name[:1]) && strings.Trim(name, digits+others) == ""
}

// LooksLikeValue reports whether text, which was given where the name of a
// variable belongs, seems to be a secret instead. Such text must be neither saved
// nor shown. abc123def456ghi789 is a value, and S3_KEY_2 is a name.
func LooksLikeValue(text string) bool {
	if len(InValue("", text)) > 0 {
		return true
	}
	// A name is made of words. It may hold a number or two, but no long jumble.
	const minLength, minChanges = 8, 4
	for run := range strings.FieldsFuncSeq(text, camel.IsSeparator) {
		if len(run) >= minLength && digitChanges(run) >= minChanges || isJumble(run) {
			return true
		}
	}
	return false
}

// IsAssignment reports whether a shell would read word as NAME=value.
func IsAssignment(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return assigns && IsVariableName(name)
}

// IsSafeName reports whether text can be shown and saved as the name of a variable.
func IsSafeName(text string) bool { return IsVariableName(text) && !LooksLikeValue(text) }

// VariableFor makes up a variable for one server. Without the prefix, TOKEN of a
// server called github would pick up a GITHUB_TOKEN that was never meant for it.
func VariableFor(server, suffix string) string { return AsVariable("MCP_" + server + "_" + suffix) }

// AsVariable writes text in capitals, with _ for what a variable's name cannot hold.
func AsVariable(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && isWordRune(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, text)
}
