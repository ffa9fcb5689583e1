package importer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

// expands reports whether the entry's client would fill in p, and not take it for plain text.
func (d *draft) expands(p placeholder.Placeholder) bool {
	if p.Bare {
		// The $word of pa$word is more likely a part of a password than a variable.
		isLikely := p.Name == strings.ToUpper(p.Name) || strings.Contains(p.Name, "_") || os.Getenv(p.Name) != ""
		return !d.literal && (d.client == clients.Gemini || d.fromShell) && isLikely
	}
	return !d.literal || p.Name == "userHome"
}

// replace calls fill for each placeholder that the entry's client would fill in.
func (d *draft) replace(text string, fill func(placeholder.Placeholder) string) string {
	if slices.Contains(d.plainTexts, text) {
		return text
	}
	return placeholder.Replace(text, func(p placeholder.Placeholder) string {
		if id, isInput := strings.CutPrefix(p.Name, "input:"); isInput {
			p.Default, p.HasDefault = d.inputs[id]
		}
		if !d.expands(p) {
			return p.Text
		}
		return fill(p)
	})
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
func (d *draft) reference(value, key string) (p placeholder.Placeholder, ok bool) {
	all := placeholder.All(value)
	if len(all) == 0 || all[0].Text != value || (d.literal && d.client != clients.Codex) {
		return p, false
	}
	p = all[0]
	if p.Bare && slices.Contains(d.plainTexts, value) {
		return p, false
	}
	_, isPlace := d.place(p.Name)
	if (isPlace && p.Name != "HOME") || !secret.IsSafeName(p.Name) {
		return p, false
	}
	// A password can begin with a dollar sign, and must not be shown as a name.
	mayBePassword := key == "" || secret.IsName(key) || p.Name != strings.ToUpper(p.Name)
	if d.client == clients.Gemini && strings.Trim(p.Name, "abcdefghijklmnopqrstuvwxyz") == "" {
		return p, true // It expands any $name.
	}
	return p, !p.Bare || d.expands(p) || !mayBePassword || p.Name == key || isConventional(p.Name) || os.Getenv(p.Name) != ""
}

// isConventional matches names such as GITHUB_TOKEN, which no password looks like.
func isConventional(name string) bool {
	return strings.Contains(name, "_") && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) })
}

// settle fills in the placeholders whose values are safe to save. It returns
// the others' names. It never uses a variable that may hold a secret.
func (d *draft) settle(text, field string) (settled string, unsettled []string) {
	settled = d.replace(text, func(p placeholder.Placeholder) string {
		value, _ := d.place(p.Name)
		switch {
		case value != "":
			return value
		case slices.Contains([]string{"PATH", "USER", "TMPDIR"}, p.Name) && os.Getenv(p.Name) != "":
			d.notef("The present value of %s is saved in %s.", p.Name, field)
			return os.Getenv(p.Name)
		case p.HasDefault && os.Getenv(p.Name) == "" && len(secret.InValue(p.Name, p.Default)) == 0:
			d.notef("%s is unset, so its default is saved in %s.", p.Name, field)
			fallback, inFallback := d.settle(p.Default, field)
			unsettled = append(unsettled, inFallback...)
			return fallback
		}
		unsettled = append(unsettled, p.Name)
		return "${" + p.Name + "}"
	})
	return settled, unsettled
}

// withEnvironment is text as its client would expand it now, or "" if a variable
// is unset. The result may be a secret.
func (d *draft) withEnvironment(text string) string {
	complete := true
	expanded := d.replace(text, func(p placeholder.Placeholder) string {
		place, _ := d.place(p.Name)
		value := cmp.Or(place, d.ownValues[p.Name], os.Getenv(p.Name), p.Default)
		complete = complete && (value != "" || p.HasDefault)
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

// expandScript is expand for the script of sh -c. The shell can expand a
// variable itself, once it is passed on.
func (d *draft) expandScript(script string) string {
	return d.replace(script, func(p placeholder.Placeholder) string {
		_, isPlace := d.place(p.Name)
		switch {
		case isPlace || p.HasDefault || !secret.IsVariableName(p.Name):
			return d.expand(p.Text, "args")
		case !d.setsEnv(p.Name):
			d.refer(slot{kind: envSlot, key: p.Name, origin: "args"}, p.Name)
		}
		return "${" + p.Name + "}"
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
