package placeholder

import (
	"errors"
	"net/url"
	"strings"

	"github.com/prime-mcp/prime/internal/base/secret"
)

// A Template is the text of an {"expand": …} in prime's own settings. ${NAME} is
// a variable. Just before a brace, $$ is one dollar sign, so $${NAME} is plain text.
type Template []Part

// A Part is either plain text or the name of a variable.
type Part struct{ Text, Variable string }

// Parse reads a template. Its error does not quote the text, which may hold a secret.
func Parse(text string) (t Template, err error) {
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return append(t, Part{Text: text}), nil
		}
		plain := strings.TrimRight(before, "$")
		dollars := len(before) - len(plain) + 1
		plain += strings.Repeat("$", dollars/2)
		if dollars%2 == 0 {
			t, text = append(t, Part{Text: plain + "{"}), after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed || !secret.IsVariableName(name) {
			return nil, errors.New("a variable is written ${NAME}, and a plain ${ is written $${")
		}
		t, text = append(t, Part{Text: plain}, Part{Variable: name}), rest
	}
}

// String returns the text that [Parse] reads as t.
func (t Template) String() string {
	var written strings.Builder
	dollars := 0 // How many end the text so far.
	for _, part := range t {
		for _, c := range []byte(part.Text) {
			if c == '{' {
				written.WriteString(strings.Repeat("$", dollars))
			}
			written.WriteByte(c)
			if dollars++; c != '$' {
				dollars = 0
			}
		}
		if part.Variable != "" {
			written.WriteString(strings.Repeat("$", dollars) + "${" + part.Variable + "}")
			dollars = 0
		}
	}
	return written.String()
}

// Variables returns the names in t, in order.
func (t Template) Variables() (names []string) {
	for _, part := range t {
		if part.Variable != "" {
			names = append(names, part.Variable)
		}
	}
	return names
}

// Fill puts in the values as they are. A value is never searched for variables.
func (t Template) Fill(values map[string]string) string {
	var filled strings.Builder
	for _, part := range t {
		filled.WriteString(part.Text + values[part.Variable])
	}
	return filled.String()
}

// FillURL percent-encodes the values, so that each reaches the server whole and
// cannot end the path or add a parameter. In the path, a slash stays a slash.
func (t Template) FillURL(values map[string]string) string {
	filled := ""
	for _, part := range t {
		filled += part.Text
		value := strings.ReplaceAll(url.QueryEscape(values[part.Variable]), "+", "%20")
		if !strings.ContainsAny(filled, "?#") {
			value = strings.NewReplacer("%2F", "/", "%3D", "=", "%3A", ":", "%40", "@").Replace(value)
		}
		filled += value
	}
	return filled
}

// PastHost reports whether the start of a URL goes on beyond its host and port.
func PastHost(start string) bool {
	_, rest, _ := strings.Cut(start, "://")
	return strings.IndexAny(rest, "/?#") > 0
}
