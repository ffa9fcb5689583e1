// Package wwwauth reads WWW-Authenticate headers (RFC 9110, section 11.6.1).
package wwwauth

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Challenges are what all the challenges of one response say. Names are in lower case.
type Challenges struct {
	Schemes []string
	params  map[string][]string
}

// part matches a parameter and its value, or else a bare word such as a scheme.
var part = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w-]+)(?:\s*(=)\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?`)
})

// Parse picks out what it can, even where the commas and quotes of the grammar are missing.
func Parse(headers []string) Challenges {
	c := Challenges{params: map[string][]string{}}
	for _, header := range headers {
		for _, match := range part().FindAllStringSubmatch(header, -1) {
			name, equals, quoted, bare := strings.ToLower(match[1]), match[2], match[3], match[4]
			if equals == "" {
				c.Schemes = append(c.Schemes, name)
			} else {
				c.params[name] = append(c.params[name], cmp.Or(strings.ReplaceAll(quoted, `\`, ""), bare))
			}
		}
	}
	return c
}

// Param returns the first value that a parameter is given, or "".
func (c Challenges) Param(name string) string { return cmp.Or(c.params[name]...) }

// HasError reports whether any challenge has this error code.
func (c Challenges) HasError(code string) bool { return slices.Contains(c.params["error"], code) }
