package importer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/cmdline"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// commandWords takes the command and its arguments out of f.
func (d *draft) commandWords(f fields) []string {
	// Zed once kept the program, arguments and variables under command.
	if f.left["command"].IsObject() {
		for name, value := range f.object("command").left {
			f.left[strings.Replace(name, "path", "command", 1)] = value
		}
	}
	if f.left["command"].IsArray() { // OpenCode's form.
		return append(f.list("command"), f.list("args")...)
	}
	command := strings.TrimSpace(f.text("command"))
	if command == "" {
		return nil
	}
	return append(d.splitCommand(command), f.list("args")...)
}

func (d *draft) convertCommand(words []string, f fields) {
	s := &d.server
	assignments, words := cutAssignments(d.withoutCmd(words))
	d.convertEnv(f, assignments)
	s.Command = d.expandPath(homeAsTilde(words[0]), "command")
	d.convertArgs(words)
	s.Cwd = d.expandPath(f.text("cwd", "working_directory", "workingDirectory"), "cwd")
	switch {
	case d.project != "" && !filepath.IsAbs(s.Cwd):
		s.Cwd = filepath.Join(d.project, s.Cwd)
	case d.userLevel && s.Cwd == ".":
		s.Cwd = ""
	}
}

// convertArgs takes the whole command line, after the command has been converted.
func (d *draft) convertArgs(words []string) {
	s := &d.server
	for i, arg := range words[1:] {
		previous := words[i]
		isTemplate := false
		switch {
		case cmdline.IsShell(s.Command) && strings.HasPrefix(previous, "-") && strings.HasSuffix(previous, "c"):
			arg = d.expandScript(arg)
		case cmdline.TakesVariable(s.Command, previous) && !slices.Contains(d.plainTexts, arg):
			arg, isTemplate = d.convertText(d.convertContainerVariable(arg), "args")
		default:
			arg, isTemplate = d.convertText(withHome(arg), "args")
		}
		if isExample(arg) || strings.Contains(arg, "/path/to/") {
			d.notef(`An argument is an example, and not a real value. Mend it with "%s".`, program.Command("set", "NAME", "--", "COMMAND"))
		}
		s.Args = append(s.Args, arg)
		if isTemplate {
			s.Expand.Args = append(s.Expand.Args, i)
		}
	}
}

// expandPath also writes out a leading ~, which Prime Agent would not understand.
func (d *draft) expandPath(text, field string) string { return withHome(d.expand(text, field)) }

// homeAsTilde reads a leading $HOME, which few clients expand and many people write.
func homeAsTilde(text string) string {
	if rest, ok := strings.CutPrefix(text, "$HOME/"); ok {
		return "~/" + rest
	}
	return text
}

func withHome(text string) string {
	expanded, _ := tilde.Expand(text) // The host reports an unknown home directory.
	return expanded
}

// convertContainerVariable moves a secret or a reference out of docker's
// "-e NAME=VALUE". Given "-e NAME", docker takes the value from its environment.
func (d *draft) convertContainerVariable(assignment string) string {
	name, value, assigns := strings.Cut(assignment, "=")
	settled, unsettled := d.settle(value, "args")
	s := slot{kind: envSlot, key: name, origin: "-e " + name}
	switch {
	case d.setsEnv(name) || !secret.IsSafeName(name):
		return assignment
	case !assigns:
		// Most clients pass their whole environment on, and prime does not.
		s.optional = true
		d.refer(s, name)
	case len(unsettled) == 0 && !isSecretValue(name, settled):
		return assignment
	default:
		d.want(s, value)
	}
	return name
}

// convertEnv takes the variables from envFile, from env and from the assignments
// before the command. The later of these win.
func (d *draft) convertEnv(f fields, assignments []string) {
	env := f.object("env", "environment")
	if len(env.left) == 0 {
		env.prefix = "env."
	}
	for name, value := range d.envFileValues(f) {
		if _, overridden := env.left[name]; !overridden {
			env.left[name] = gjson.Result{Type: gjson.String, Str: value}
		}
	}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		env.left[name] = gjson.Result{Type: gjson.String, Str: value}
	}
	forwarded := forwardedNames(f)
	for _, name := range forwarded {
		if _, overridden := env.left[name]; !overridden {
			// Codex passes on only those that are set.
			d.refer(slot{kind: envSlot, key: name, origin: "env_vars", optional: true}, name)
		}
	}
	for _, name := range env.names() {
		s := slot{kind: envSlot, key: name, origin: env.prefix + name}
		// That is how export writes an optional variable.
		s.optional = slices.Contains(forwarded, name) && strings.HasSuffix(env.left[name].Str, ":-}")
		switch {
		case !secret.IsVariableName(name):
			d.refuse("a name in env is not a variable's name", mendEntry)
		case env.left[name].Type == gjson.Null:
		case env.left[name].Get("env").Type == gjson.String:
			d.convertOwnReference(s, env.object(name))
		default:
			d.convertEnvValue(s, env.scalar(name))
		}
	}
}

// forwardedNames reads Codex's env_vars, whose items are names or {name, source}.
func forwardedNames(f fields) (names []string) {
	_, list := f.typed("an array", gjson.Result.IsArray, []string{"env_vars"})
	for _, item := range list.Array() {
		if item.IsObject() {
			item = item.Get("name")
		}
		if !secret.IsVariableName(item.Str) {
			f.refuse("an item of env_vars is not a variable's name", mendEntry)
			continue
		}
		names = append(names, item.Str)
	}
	return names
}

// convertOwnReference reads prime's own form, as export writes it.
func (d *draft) convertOwnReference(s slot, ref fields) {
	variable := ref.text("env")
	s.optional = ref.is("optional", true)
	if ref.left["default"].Type != gjson.Null {
		d.takeDefault(&s, placeholder.Placeholder{Name: variable, Default: withHome(ref.scalar("default")), HasDefault: true})
	}
	d.refer(s, variable)
}

func (d *draft) convertEnvValue(s slot, value string) {
	if _, isReference := d.reference(value, s.key); isReference {
		d.want(s, value)
		return
	}
	settled, unsettled := d.settle(homeAsTilde(value), s.origin)
	cannotFill := slices.ContainsFunc(unsettled, func(name string) bool {
		_, isPlace := d.place(name)
		return isPlace || !secret.IsSafeName(name)
	})
	holdsSecret := len(secret.InValue(s.key, settled)) > 0 || (len(unsettled) == 0 && isSecretValue(s.key, settled))
	switch {
	case cannotFill || holdsSecret || isExample(settled):
		d.want(s, value)
	case len(unsettled) > 0:
		template, _ := d.convertText(withHome(homeAsTilde(value)), s.origin)
		put(&d.server.Env, s.key, host.EnvRef{Expand: template})
	default:
		put(&d.server.Env, s.key, host.EnvRef{Value: withHome(settled)})
	}
}
