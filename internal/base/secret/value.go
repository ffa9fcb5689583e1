package secret

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// InValue returns the secrets in the value of a variable, header or option: all
// of it if its name or shape says so, and any password or token inside it. One
// inside a JSON string is returned without its escapes.
func InValue(name, value string) []string {
	var found findings
	found.scanValue(name, value, 0)
	return found.secrets
}

// Credentials is [InValue] without the guesses by shape: a random string may be only an id.
func Credentials(name, value string) []string {
	found := findings{namedOnly: true}
	found.scanValue(name, value, 0)
	return found.secrets
}

func isJSON(text string) bool {
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && gjson.Valid(text)
}

// maxNesting bounds the search of values within values.
const maxNesting = 16

func (f *findings) scanValue(name, value string, depth int) {
	value = strings.TrimSpace(value)
	if value == "" || depth > maxNesting {
		return
	}
	f.public = namesIdentifier(name)
	if !f.addNamed(name, value) && f.hasSecretShape(value) {
		f.addValue(value)
	}
	if isJSON(value) {
		f.scanJSON(name, gjson.Parse(value), depth+1)
		return
	}
	f.scanText(value)
	f.scanUserInfo(value)
	f.scanPairs(value)
	for line := range strings.Lines(value) {
		f.scanHeader(line)
	}
	f.scanFlags(strings.Fields(value))
}

func (f *findings) hasSecretShape(value string) bool {
	scheme, token, hasSpace := strings.Cut(value, " ")
	switch {
	case strings.Contains(value, "PRIVATE KEY-----") && value[0] == '-':
		return true
	case strings.EqualFold(scheme, "Bearer"):
		return hasSpace && !strings.Contains(token, " ")
	case strings.EqualFold(scheme, "Basic"), strings.EqualFold(scheme, "Token"):
		return hasSpace && !strings.Contains(token, " ") && !isWordy(token)
	}
	return f.guessesShape() && looksLikeToken(value)
}

// scanJSON judges each value by its own name. The items of a list have the list's.
func (f *findings) scanJSON(name string, value gjson.Result, depth int) {
	switch {
	case value.Type == gjson.String || value.Type == gjson.Number:
		f.scanValue(name, value.String(), depth)
	case value.Type == gjson.JSON && depth <= maxNesting:
		for key, member := range value.ForEach {
			if value.IsObject() {
				name = key.Str
			}
			f.scanJSON(name, member, depth+1)
		}
	}
}

// userInfo matches user:password@host with no scheme, as in a proxy setting or
// a MySQL address, and Oracle's user/password@host.
var userInfo = pattern(`^(?:jdbc:oracle:\w+:\w+/|([\w.%\\-]+):)([^\s/]\S*)@[\w\[(/$]`)

func (f *findings) scanUserInfo(value string) {
	if !strings.Contains(value, "@") || strings.Contains(value, "@sha256:") {
		return
	}
	match := userInfo().FindStringSubmatch(value)
	if isOnDrive := strings.Index(value, `:\`) == 1; match == nil || isOnDrive || strings.Contains(value, "://") {
		return
	}
	if !slices.Contains([]string{"mailto", "sip", "from", "to", "email", "npm", "jsr", "pypi", "github", "serviceAccount"}, match[1]) {
		f.addValue(match[2])
	}
}

var (
	pairName    = pattern(`([\w.-]+) ?= ?`)
	quotedValue = pattern(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\{(?:[^}]|\}\})*\})`)
	// A plain value ends at a semicolon or at the next pair.
	valueEnd = pattern(`[;\r\n]|\s+-|[\s,&]+[\w.-]+ ?=`)
)

// scanPairs handles lists of name=value, such as a database's connection string.
func (f *findings) scanPairs(text string) {
	for strings.Contains(text, "=") {
		match := pairName().FindStringSubmatchIndex(text)
		if match == nil {
			return
		}
		name := text[match[2]:match[3]]
		text = text[match[1]:]
		if strings.EqualFold(name, "pwd") { // ODBC's password, and not the working directory.
			name = "password"
		}
		if !IsName(name) {
			continue
		}
		if quoted := quotedValue().FindString(text); quoted != "" {
			f.addNamed(name, quoted[1:len(quoted)-1])
			text = text[len(quoted):]
			continue
		}
		end := len(text)
		if at := valueEnd().FindStringIndex(text); at != nil {
			end = at[0]
		}
		f.addNamed(name, text[:end])
		text = text[end:]
	}
}

// scanHeader handles a line of the form "Name: value".
func (f *findings) scanHeader(line string) {
	name, value, ok := strings.Cut(strings.TrimSpace(line), ":")
	if ok && !strings.ContainsAny(name, " =/\"") && !strings.HasPrefix(value, "//") {
		f.addNamed(name, value)
	}
}

// scanFlags handles the word after a flag such as --token.
func (f *findings) scanFlags(words []string) {
	for i := 1; i < len(words); i++ {
		isFlag := strings.HasPrefix(words[i-1], "-") && !strings.ContainsAny(words[i-1], "=: ")
		if isFlag && !strings.HasPrefix(words[i], "-") {
			f.addNamed(words[i-1], words[i])
		}
	}
}
