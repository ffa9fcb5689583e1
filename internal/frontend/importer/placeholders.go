package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/secret"
)

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^{}]+\}|\$[A-Za-z_]\w*`) })

// A placeholder is $NAME, ${NAME}, ${env:NAME}, ${NAME:-default}, or one that
// only its client can fill, such as ${input:id}.
type placeholder struct {
	name, fallback    string
	bare, hasFallback bool
}

func parsePlaceholder(text string) (p placeholder) {
	inner, braced := strings.CutPrefix(text, "${")
	if !braced {
		return placeholder{name: text[1:], bare: true}
	}
	p.name, p.fallback, p.hasFallback = strings.Cut(strings.TrimPrefix(strings.TrimSuffix(inner, "}"), "env:"), ":-")
	return p
}

// place returns the value of a placeholder that stands for a fixed place.
func (d *draft) place(name string) (value string, isPlace bool) {
	switch name {
	case "userHome", "HOME":
		value, _ = os.UserHomeDir()
	case "workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR":
		value = d.project
	case "workspaceFolderBasename":
		_, value = filepath.Split(d.project)
	case "pathSeparator", "/":
		value = "/"
	default:
		return "", false
	}
	return value, true
}

// reference returns the variable that the whole of value refers to, or "".
// key is the name that the value is given under.
func (d *draft) reference(value, key string) string {
	if value == "" || placeholderPattern().FindString(value) != value {
		return ""
	}
	p := parsePlaceholder(value)
	if _, isPlace := d.place(p.name); isPlace && p.name != "HOME" || !secret.IsVariableName(p.name) || looksSecret(p.name) {
		return ""
	}
	// A password can begin with a dollar sign, and must not be shown as a name.
	if p.bare && p.name != key && !d.expandsBare(p.name) && !isConventional(p.name) && os.Getenv(p.name) == "" {
		return ""
	}
	if p.hasFallback {
		d.notef("The default for %s is not carried over, so it has to be set.", p.name)
	}
	return p.name
}

// isConventional matches names such as GITHUB_TOKEN, which no password looks like.
func isConventional(name string) bool {
	return strings.Contains(name, "_") && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) })
}

func (d *draft) expandsBare(name string) bool {
	return d.client == gemini && name == strings.ToUpper(name)
}

// expand fills in the placeholders of a field in which prime expands nothing.
// It never uses a variable's present value, which may be a secret.
func (d *draft) expand(text, field string) string {
	return placeholderPattern().ReplaceAllStringFunc(text, func(match string) string {
		p := parsePlaceholder(match)
		value, isPlace := d.place(p.name)
		switch {
		case p.bare && !d.expandsBare(p.name), d.client == codex:
			return match
		case value != "":
			return value
		case field == "args" && match == "${"+p.name+"}" && d.passes(p.name):
			d.notef("%s stays in args as it is, for the server to expand.", match)
			return match
		case p.hasFallback && os.Getenv(p.name) == "" && !secret.IsName(p.name):
			d.notef("%s is unset, so its default is saved in %s.", p.name, field)
			return p.fallback
		case isPlace:
			d.refuse(fmt.Sprintf("${%s} in its %s needs a project, and the file belongs to none", p.name, field), addByHand)
		default:
			d.refuse(fmt.Sprintf("prime expands no variables in %s, where it has ${%s}", field, p.name), addByHand)
		}
		return "${" + p.name + "}"
	})
}

// expandScript is expand for the script of sh -c. The shell can expand a
// variable itself, once it is passed on.
func (d *draft) expandScript(script string) string {
	return placeholderPattern().ReplaceAllStringFunc(script, func(match string) string {
		p := parsePlaceholder(match)
		_, isPlace := d.place(p.name)
		switch {
		case d.client == codex, p.bare && !d.expandsBare(p.name):
			return match
		case isPlace || p.hasFallback || !secret.IsVariableName(p.name):
			return d.expand(match, "args")
		case !d.passes(p.name):
			d.refer("args", p.name, p.name, d.setEnv(p.name))
		}
		return "${" + p.name + "}"
	})
}

// passes reports whether the entry gives its server a value for name that the
// client itself would not have had.
func (d *draft) passes(name string) bool {
	return slices.ContainsFunc(d.slots, func(s slot) bool { return s.suffix == name && s.variable != name })
}
