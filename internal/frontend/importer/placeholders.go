package importer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:[^{}]|\$\{[^{}]+\})+\}|\$[A-Za-z_]\w*|\{(?:env|file):[^{}]+\}`)
})

// A placeholder is $NAME, ${NAME}, ${env:NAME}, OpenCode's {env:NAME},
// ${NAME:-default}, or one that only its client can fill, such as ${input:id}.
type placeholder struct {
	name, fallback    string
	bare, hasFallback bool
}

// placeholder reads a match of placeholderPattern. It returns false if the
// entry's client would take the match for plain text.
func (d *draft) placeholder(match string) (p placeholder, ok bool) {
	if !strings.HasSuffix(match, "}") {
		p = placeholder{name: match[1:], bare: true}
		return p, !d.literal && d.expandsBare(p.name)
	}
	_, inner, _ := strings.Cut(strings.TrimSuffix(match, "}"), "{")
	p.name, p.fallback, p.hasFallback = strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
	if id, isInput := strings.CutPrefix(p.name, "input:"); isInput {
		p.fallback, p.hasFallback = d.inputs[id]
	}
	return p, !d.literal || p.name == "userHome"
}

func (d *draft) expandsBare(name string) bool {
	return (d.client == clients.Gemini || d.fromShell) && name == strings.ToUpper(name)
}

// place returns the value of a placeholder that stands for a directory or the like.
func (d *draft) place(name string) (value string, isPlace bool) {
	switch name {
	case "userHome", "HOME":
		value, _ = os.UserHomeDir()
	case "workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR", "PWD":
		value = d.workspace()
	case "workspaceFolderBasename":
		if d.workspace() != "." {
			value = filepath.Base(d.workspace())
		}
	case "pathSeparator", "/":
		value = "/"
	default:
		return "", false
	}
	return value, true
}

// workspace is the project that the entry is for. A user-level entry is for
// whichever project is open, which in prime is where the server runs.
func (d *draft) workspace() string {
	if d.project != "" || d.userLevel {
		return cmp.Or(d.project, ".")
	}
	dir, _ := os.Getwd()
	return cmp.Or(dir, ".")
}

// reference returns the placeholder that the whole of value is, if it names a
// variable. key is the name that the value is given under.
func (d *draft) reference(value, key string) (placeholder, bool) {
	if value == "" || d.literal && d.client != clients.Codex || placeholderPattern().FindString(value) != value {
		return placeholder{}, false
	}
	p, expands := d.placeholder(value)
	_, isPlace := d.place(p.name)
	if isPlace && p.name != "HOME" || !secret.IsVariableName(p.name) || secret.LooksLikeValue(p.name) {
		return p, false
	}
	// A password can begin with a dollar sign, and must not be shown as a name.
	mayBePassword := key == "" || secret.IsName(key) || p.name != strings.ToUpper(p.name)
	return p, !p.bare || expands || !mayBePassword || p.name == key || isConventional(p.name) || os.Getenv(p.name) != ""
}

// isConventional matches names such as GITHUB_TOKEN, which no password looks like.
func isConventional(name string) bool {
	return strings.Contains(name, "_") && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) })
}

// settle fills in the placeholders whose values are safe to save. It returns
// the others' names. It never uses a variable that may hold a secret.
func (d *draft) settle(text, field string) (settled string, unsettled []string) {
	settled = placeholderPattern().ReplaceAllStringFunc(text, func(match string) string {
		p, ok := d.placeholder(match)
		value, _ := d.place(p.name)
		switch {
		case !ok:
			return match
		case value != "":
			return value
		case slices.Contains([]string{"PATH", "USER", "TMPDIR"}, p.name) && os.Getenv(p.name) != "":
			d.notef("The present value of %s is saved in %s.", p.name, field)
			return os.Getenv(p.name)
		case p.hasFallback && os.Getenv(p.name) == "" && len(secret.InValue(p.name, p.fallback)) == 0:
			d.notef("%s is unset, so its default is saved in %s.", p.name, field)
			fallback, inFallback := d.settle(p.fallback, field)
			unsettled = append(unsettled, inFallback...)
			return fallback
		}
		unsettled = append(unsettled, p.name)
		return "${" + p.name + "}"
	})
	return settled, unsettled
}

// withEnvironment is text as its client would expand it now, or "" if a variable
// is unset. The result may be a secret.
func (d *draft) withEnvironment(text string) string {
	complete := true
	expanded := placeholderPattern().ReplaceAllStringFunc(text, func(match string) string {
		p, ok := d.placeholder(match)
		if !ok {
			return match
		}
		place, _ := d.place(p.name)
		value := cmp.Or(place, os.Getenv(p.name), p.fallback)
		complete = complete && (value != "" || p.hasFallback)
		return value
	})
	if !complete {
		return ""
	}
	return expanded
}

// expand settles a field in which prime expands nothing, or refuses the entry.
func (d *draft) expand(text, field string) string {
	settled, unsettled := d.settle(text, field)
	for _, name := range unsettled {
		_, isPlace := d.place(name)
		switch {
		case field == "args" && d.passes(name):
			d.notef("${%s} stays in args as it is, for the server to expand.", name)
		case isPlace:
			d.refuse(fmt.Sprintf("${%s} in its %s needs a project, and the file belongs to none", name, field), addByHand())
		default:
			d.refuse(fmt.Sprintf("prime expands no variables in %s, where it has ${%s}", field, name), `Add it with "`+program.Command("add")+`" and the value itself.`)
		}
	}
	return settled
}

// expandURL saves the present values of the variables in a URL. Any of them may
// be a secret, so the entry then needs consent.
func (d *draft) expandURL(address string) string {
	settled, unsettled := d.settle(address, "url")
	for _, name := range unsettled {
		value := os.Getenv(name)
		switch {
		case !secret.IsVariableName(name):
			return d.expand(address, "url")
		case value == "":
			d.refuse(fmt.Sprintf("its url has ${%s}, which is unset", name), "Export it, and import again with --store-secrets. Its value is then saved in the URL.")
		default:
			d.secrets.Keep(value)
			d.fromEnvironment = true
			d.notef("The present value of %s is saved in url.", name)
			settled = strings.ReplaceAll(settled, "${"+name+"}", value)
		}
	}
	return settled
}

// expandScript is expand for the script of sh -c. The shell can expand a
// variable itself, once it is passed on.
func (d *draft) expandScript(script string) string {
	return placeholderPattern().ReplaceAllStringFunc(script, func(match string) string {
		p, ok := d.placeholder(match)
		_, isPlace := d.place(p.name)
		switch {
		case !ok:
			return match
		case isPlace || p.hasFallback || !secret.IsVariableName(p.name):
			return d.expand(match, "args")
		case !d.setsEnv(p.name):
			d.refer(slot{kind: envSlot, key: p.name, origin: "args"}, p.name)
		}
		return "${" + p.name + "}"
	})
}

func (d *draft) setsEnv(name string) bool {
	_, isPlain := d.server.Env[name]
	return isPlain || slices.ContainsFunc(d.slots, func(s slot) bool { return s.kind == envSlot && s.key == name })
}

// passes reports whether the entry gives its server a value for name that the
// client itself would not have had.
func (d *draft) passes(name string) bool {
	return d.setsEnv(name) && !slices.ContainsFunc(d.slots, func(s slot) bool { return s.key == name && s.variable == name })
}
