package failure

import (
	"strings"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	maxCauseWidth = 2000
	maxTextLines  = 40
	maxTextWidth  = 300
)

// A Redactor hides secrets.
type Redactor interface {
	Text(string) string
	JSON([]byte) []byte
}

// Redacted hides secrets in every part of the error. Call it before the text is
// shortened, which could cut a secret in half.
func (e Error) Redacted(secrets Redactor) *Error {
	e.Message = Redact(secrets, e.Message)
	e.ServerText = Redact(secrets, e.ServerText)
	e.Hint = Redact(secrets, e.Hint)
	e.RPCData = secrets.JSON(e.RPCData)
	if e.Remedy != nil {
		remedy := *e.Remedy
		remedy.URLs = nil
		for _, url := range e.Remedy.URLs {
			remedy.URLs = append(remedy.URLs, Redact(secrets, url))
		}
		e.Remedy = &remedy
	}
	return &e
}

// Redact makes text free of secrets and control codes. It redacts twice, because
// cleaning can join the halves of a secret that an escape sequence had split.
func Redact(secrets Redactor, text string) string {
	return secrets.Text(termtext.Clean(secrets.Text(text)))
}

// Worded returns err, unless that is nil, as a caller is given it. Every error
// that leaves the host passes through here.
func Worded(err error) error {
	if err == nil {
		return nil
	}
	e := *From(err)
	if !e.worded {
		e.Message, e.Hint = e.Text(), termtext.Clean(e.Hint)
		e.Connection, e.ServerText = termtext.Line(e.Connection), strings.Join(e.ServerLines(), "\n")
		e.prefixed, e.worded = false, true
	}
	return &e
}

// Text is the error as it is shown: one line, then the server's text, indented.
func (e *Error) Text() string {
	if e.worded {
		return e.Message
	}
	first := termtext.Clip(termtext.Clean(e.Error()), maxCauseWidth)
	return strings.Join(append([]string{first}, e.ServerLines()...), "\n  ")
}

// ServerLines returns as much of the server's text as is worth showing.
func (e *Error) ServerLines() []string {
	var lines []string
	for line := range strings.Lines(termtext.Clean(e.ServerText)) {
		line = strings.TrimSpace(line)
		if line != "" && len(lines) < maxTextLines {
			lines = append(lines, shorten(line))
		}
	}
	return lines
}

// shorten clips a line. If the line has already lost its start, it may begin
// with half a secret, so only its end is shown.
func shorten(line string) string {
	runes := []rune(line)
	if runes[0] == '…' && len(runes) > maxTextWidth {
		return "…" + string(runes[len(runes)-maxTextWidth:])
	}
	return termtext.Clip(line, maxTextWidth)
}

// List joins words as a sentence does: "A", "A and B", "A, B and C".
func List(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
