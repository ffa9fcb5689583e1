package host

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/secretstore"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// A Secret is an entry of the secret store. It never holds the value.
type Secret struct {
	Name string `json:"name"`
	// Kind is "value" or "command".
	Kind string `json:"kind"`
	// Project is the directory that the secret belongs to, or empty for the user's own.
	Project string `json:"project,omitempty"`
	// UsedBy are the connections that name the variable.
	UsedBy []string `json:"usedBy"`
}

// A Variable is one that a connection names, and where its value would come from.
type Variable struct {
	Name          string
	InEnvironment bool
	Stored        bool
	// Optional is set if the connection works without it.
	Optional bool
}

// homeOfSecret returns the caller's project if that holds a secret, and otherwise
// the user's own files. With orNeeds, a project whose server names the variable
// will do too, so that two projects never replace each other's key.
func (h *Host) homeOfSecret(name string, orNeeds bool) *resolve.View {
	view := h.view()
	project := view.ProjectView()
	if view.Owner != "" || project == nil || h.userScope {
		return view
	}
	if stored, err := project.Secrets.Get(project.Files, name); stored != nil || err != nil {
		return project
	}
	if orNeeds && len(usersOfVariables(project)[name]) > 0 {
		return project
	}
	return view
}

// usersOfVariables returns the ids in home's own files that name each variable.
func usersOfVariables(home *resolve.View) map[string][]string {
	users := map[string][]string{}
	targets, _ := home.Quiet().All() // Settings that cannot be read name nothing.
	for _, t := range targets {
		for name := range t.Variables {
			users[name] = append(users[name], t.ID)
		}
	}
	return users
}

// SetSecret stores the value of a variable, for callers whose environment lacks it.
// It belongs to the caller's project if one of that project's servers names it.
func (h *Host) SetSecret(ctx context.Context, name, value string) error {
	return failure.Worded(h.homeOfSecret(name, true).Secrets.Set(h.noticing(ctx), name, secretstore.Secret{Value: value}))
}

// AddSecrets stores the values that come with new servers, by name and with one
// write. If any name already holds something else, it stores none. Each is deleted
// with the last server that names it.
func (h *Host) AddSecrets(ctx context.Context, values map[string]string) error {
	return failure.Worded(h.view().Secrets.Add(h.noticing(ctx), values))
}

// VariablesInUse returns the names that a new server's own variable must not have,
// or it would share a key. They are every word of every saved server, in any project.
// That covers any plugin's options without knowing which name a variable.
func (h *Host) VariablesInUse() map[string]bool { return h.editor().WordsInUse() }

// SetSecretCommand stores a command that prints the value of a variable. It is
// run when a connection opens, and what it prints is kept only in memory.
func (h *Host) SetSecretCommand(ctx context.Context, name string, command []string) error {
	command = append([]string{}, command...)
	if len(command) > 0 && system.IsPath(command[0]) {
		command[0] = h.view().Abs(command[0])
	}
	return failure.Worded(h.homeOfSecret(name, true).Secrets.Set(h.noticing(ctx), name, secretstore.Secret{Command: command}))
}

// RemoveSecret deletes a stored value or command.
func (h *Host) RemoveSecret(ctx context.Context, name string) error {
	return failure.Worded(h.homeOfSecret(name, false).Secrets.Remove(h.noticing(ctx), name))
}

// Secrets lists the user's stored secrets by name, and then those of the caller's project. It runs no command.
func (h *Host) Secrets() ([]Secret, error) {
	homes := []*resolve.View{h.view()}
	if project := homes[0].ProjectView(); project != nil && h.project == "" {
		homes = append(homes, project)
	}
	secrets := []Secret{}
	for _, home := range homes {
		names, err := home.Secrets.Names(home.Files)
		if _, settingsErr := home.Settings(); err != nil || settingsErr != nil {
			return nil, failure.Worded(cmp.Or(err, settingsErr))
		}
		users := usersOfVariables(home)
		for _, name := range names {
			stored, err := home.Secrets.Get(home.Files, name)
			if err != nil {
				return nil, failure.Worded(err)
			}
			secret := Secret{Name: name, Kind: "value", Project: home.Owner, UsedBy: append([]string{}, users[name]...)}
			if stored.Command != nil {
				secret.Kind = "command"
			}
			if home.Owner == "" {
				secret.UsedBy = append(secret.UsedBy, borrowers(home, name)...)
			}
			secrets = append(secrets, secret)
		}
	}
	return secrets, nil
}

// borrowers returns the project servers that use the user's secret, having none of their own.
func borrowers(user *resolve.View, name string) (users []string) {
	for _, project := range user.Projects() {
		if own, _ := project.Secrets.Get(project.Files, name); own == nil {
			for _, id := range usersOfVariables(project)[name] {
				users = append(users, id+" in "+tilde.Shorten(project.Owner))
			}
		}
	}
	return users
}

// Variable returns the value of a variable, from the caller's environment or
// else the secret store. It is a credential: never show it, or give it to an agent.
func (h *Host) Variable(ctx context.Context, name string) (string, error) {
	view := h.view()
	variable, err := view.Variable(name)
	if err != nil {
		return "", failure.Worded(err)
	}
	if !variable.IsSet() {
		return "", failure.Worded(resolve.Unset(resolve.DisplayVariable(name)))
	}
	value, err := variable.Reveal(ctx, view.Environ())
	return value, failure.Worded(err)
}

// Variables returns the variables that a connection names, by name. It runs no command.
func (h *Host) Variables(id string) ([]Variable, error) {
	view := h.view()
	t, err := view.Find(id)
	if err != nil {
		return nil, failure.Worded(err)
	}
	var variables []Variable
	for _, name := range slices.Sorted(maps.Keys(t.Variables)) {
		v := t.Variables[name]
		stored, _ := t.View.StoredSecret(name) // A damaged store supplies nothing.
		variables = append(variables, Variable{Name: name, InEnvironment: v.IsSet() && v.Stored == nil, Stored: stored != nil, Optional: !v.Required})
	}
	return variables, nil
}
