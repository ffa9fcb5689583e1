// Package placeholder finds variables written in text, as MCP clients expand them.
package placeholder

import (
	"regexp"
	"strings"
	"sync"
)

// A Placeholder is $NAME, ${NAME}, ${env:NAME}, OpenCode's {env:NAME},
// ${NAME:-default}, or one that only its client can fill, such as ${input:id}.
type Placeholder struct {
	// Text is the placeholder as it is written.
	Text, Name, Default string
	Bare, HasDefault    bool
}

// String leaves out the default, which may be a secret.
func (p Placeholder) String() string {
	if p.HasDefault {
		return "${" + p.Name + "}"
	}
	return p.Text
}

var pattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:[^{}]|\$\{[^{}]+\})+\}|\$[A-Za-z_]\w*|\{(?:env|file):[^{}]+\}`)
})

// Replace puts what fill returns in the place of each placeholder.
func Replace(text string, fill func(Placeholder) string) string {
	if !strings.ContainsAny(text, "${") {
		return text // Most text is spared the cost of compiling the pattern.
	}
	return pattern().ReplaceAllStringFunc(text, func(match string) string {
		_, inner, braced := strings.Cut(strings.TrimSuffix(match, "}"), "{")
		p := Placeholder{Text: match, Name: match[1:], Bare: !braced}
		if braced {
			p.Name, p.Default, p.HasDefault = strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
		}
		return fill(p)
	})
}

// All returns the placeholders in text.
func All(text string) (all []Placeholder) {
	Replace(text, func(p Placeholder) string {
		all = append(all, p)
		return ""
	})
	return all
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\w+:)?([A-Za-z_]\w*)(-|$)`) })

// Unexpanded returns the first placeholder that is plainly meant for a variable,
// or the zero value. A bare one must be the last word, and in capitals.
func Unexpanded(text string) Placeholder {
	for _, p := range All(text) {
		isLastWord := text == p.Text || strings.HasSuffix(text, " "+p.Text)
		meant := !p.Bare || (isLastWord && len(p.Name) > 1 && p.Name == strings.ToUpper(p.Name))
		if match := variable().FindStringSubmatch(p.Name); meant && match != nil && !strings.HasPrefix(p.Text, "{file:") {
			p.Name, p.HasDefault = match[1], p.HasDefault || match[2] != ""
			return p
		}
	}
	return Placeholder{}
}
