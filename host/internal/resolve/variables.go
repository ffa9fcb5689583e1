package resolve

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/secretstore"
	"github.com/prime-mcp/prime/internal/contract/launch"
)

// A Variable is where a named value comes from: the caller's environment, and
// failing that the secret store.
type Variable struct {
	Name     string
	Required bool
	// Environment is its value in the caller's environment.
	Environment string
	// Stored is nil unless the environment lacks the variable and the store has it.
	Stored *secretstore.Secret
}

// Variable looks a variable up. It runs no command.
func (v *View) Variable(name string) (Variable, error) {
	variable := Variable{Name: name, Environment: v.Getenv(name)}
	var err error
	if !variable.IsSet() {
		variable.Stored, err = v.StoredSecret(name)
	}
	return variable, err
}

// StoredSecret returns the secret of that name, or nil. A project's comes before the user's.
func (v *View) StoredSecret(name string) (*secretstore.Secret, error) {
	stored, err := v.Secrets.Get(v.Files, name)
	if stored == nil && err == nil && v.Owner != "" {
		return v.User().StoredSecret(name)
	}
	return stored, err
}

// IsSet reports whether the variable has a value, or a command that prints one.
func (v Variable) IsSet() bool { return v.Stored != nil || strings.TrimSpace(v.Environment) != "" }

// Reveal returns the value, and runs a stored command if it has to.
func (v Variable) Reveal(ctx context.Context, environ []string) (string, error) {
	if v.Stored == nil {
		return v.Environment, nil
	}
	return v.Stored.Reveal(ctx, v.Name, environ)
}

// Identity changes when the value does, as far as can be told without running a command.
func (v Variable) Identity() string {
	switch {
	case v.Stored == nil:
		return v.Environment
	case v.Stored.Command != nil:
		return string(Marshal(v.Stored.Command))
	}
	return v.Stored.Value
}

// variableNames returns each variable that a connection names, and whether it must be set.
func variableNames(e *Entry, w *Wiring) map[string]bool {
	required := map[string]bool{}
	for _, value := range e.Env {
		if value.Env != "" {
			required[value.Env] = false
		}
	}
	for _, b := range w.Bindings() {
		for _, name := range b.Plugin.Variables {
			required[name] = false
		}
	}
	for _, b := range w.Bindings() {
		for _, ref := range b.References {
			isOptional := b == w.Headers && e.headerIsOptional(ref.Field)
			required[ref.Variable] = required[ref.Variable] || !isOptional
		}
	}
	for _, name := range e.TemplateVariables() {
		required[name] = true
	}
	return required
}

func (t *Target) lookUpVariables() error {
	t.Variables = map[string]Variable{}
	for name, required := range variableNames(&t.Entry, &t.Wiring) {
		variable, err := t.View.Variable(name)
		if err != nil {
			return err
		}
		variable.Required = required
		t.Variables[name] = variable
	}
	return nil
}

func (t *Target) unsetVariables() []string {
	return slices.DeleteFunc(sortedKeys(t.Variables), func(name string) bool {
		return !t.Variables[name].Required || t.Variables[name].IsSet()
	})
}

// HiddenSecrets says, a sentence each, where the environment hides another value in the store.
func (t *Target) HiddenSecrets() (notes []string) {
	for _, name := range sortedKeys(t.Variables) {
		variable := t.Variables[name]
		if variable.Stored != nil || !variable.IsSet() {
			continue
		}
		// A damaged store hides nothing.
		if stored, _ := t.View.StoredSecret(name); stored != nil && stored.Value != variable.Environment {
			notes = append(notes, fmt.Sprintf(`%s comes from the environment, which hides the one in the secret store. To use the stored one, run "unset %[1]s".`, name))
		}
	}
	return notes
}

// variableIdentities goes into stored fingerprints, so its form must not change.
func (t *Target) variableIdentities() (entries []string) {
	identity := func(name string) string { return t.Variables[name].Identity() }
	for _, b := range t.Bindings() {
		values := launch.Variables(b.Plugin.Info, b.References, identity)
		for _, name := range sortedKeys(values) {
			entries = append(entries, name+"="+values[name])
		}
	}
	for _, name := range sortedKeys(t.Entry.Env) {
		if value := t.Entry.Env[name]; value.Env != "" && !value.Required() {
			entries = append(entries, value.Env+"="+identity(value.Env))
		}
	}
	for _, name := range t.Entry.TemplateVariables() {
		entries = append(entries, name+"="+identity(name))
	}
	return entries
}

// HasSameStoredSecrets reports whether the store gives t what it gave other.
func (t *Target) HasSameStoredSecrets(other *Target) bool {
	return maps.EqualFunc(t.Variables, other.Variables, func(a, b Variable) bool {
		return (a.Stored == nil && b.Stored == nil) || a.Identity() == b.Identity()
	})
}

// EnvironmentKey fingerprints what the connection takes from its caller's
// environment. It is empty if that is nothing.
func (t *Target) EnvironmentKey() string {
	var parts []string
	for _, name := range sortedKeys(t.Variables) {
		if variable := t.Variables[name]; variable.IsSet() && variable.Stored == nil {
			parts = append(parts, name, variable.Environment)
		}
	}
	if parts == nil {
		return ""
	}
	return fingerprint.Of(parts...)
}

// RunsCommands reports whether a stored command supplies any of the variables.
func (t *Target) RunsCommands() bool {
	for _, variable := range t.Variables {
		if variable.Stored != nil && variable.Stored.Command != nil {
			return true
		}
	}
	return false
}

// Values are the values of a connection's variables, by name.
type Values map[string]string

// Reveal returns the values of the connection's variables, and runs their stored commands.
func (t *Target) Reveal(ctx context.Context) (Values, error) {
	values := Values{}
	for _, name := range sortedKeys(t.Variables) {
		value, err := t.Variables[name].Reveal(ctx, t.View.Environ())
		if err != nil {
			return nil, failure.From(err).In(t.ID, failure.StepVariables)
		}
		values[name] = value
	}
	return values, nil
}

// For returns the values that one plugin may see.
func (v Values) For(b *Binding) map[string]string {
	return launch.Variables(b.Plugin.Info, b.References, func(name string) string { return v[name] })
}

// ChildEnv returns the part of a local server's env that is not in the
// transport's options: plain values, templates, and references that need not be set.
func (t *Target) ChildEnv(values Values) map[string]string {
	env := map[string]string{}
	for name, value := range t.Entry.Env {
		switch {
		case value.Required():
		case value.Expand != "":
			env[name] = template(expandHome(value.Expand)).Fill(values)
		case value.Env == "":
			env[name] = expandHome(value.Value)
		case t.Variables[value.Env].IsSet():
			env[name] = values[value.Env]
		case value.Default != nil:
			env[name] = expandHome(*value.Default)
		}
	}
	return env
}
