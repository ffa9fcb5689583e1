package host

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/secretstore"
)

// A Secret is an entry of the secret store. It never holds the value.
type Secret struct {
	Name string `json:"name"`
	// Kind is "value" or "command".
	Kind string `json:"kind"`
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

// SetSecret stores the value of a variable, for callers whose environment lacks it.
func (h *Host) SetSecret(ctx context.Context, name, value string) error {
	return failure.Worded(h.resolver.Secrets.Set(h.noticing(ctx), name, secretstore.Secret{Value: value}))
}

// AddSecrets stores values by name, with one write. If any name already holds
// something else, it stores none.
func (h *Host) AddSecrets(ctx context.Context, values map[string]string) error {
	return failure.Worded(h.resolver.Secrets.Add(h.noticing(ctx), values))
}

// SetSecretCommand stores a command that prints the value of a variable. It is
// run when a connection opens, and what it prints is kept only in memory.
func (h *Host) SetSecretCommand(ctx context.Context, name string, command []string) error {
	command = append([]string{}, command...)
	if len(command) > 0 && strings.Contains(command[0], "/") {
		command[0] = h.view().Abs(command[0])
	}
	return failure.Worded(h.resolver.Secrets.Set(h.noticing(ctx), name, secretstore.Secret{Command: command}))
}

// RemoveSecret deletes a stored value or command.
func (h *Host) RemoveSecret(ctx context.Context, name string) error {
	return failure.Worded(h.resolver.Secrets.Remove(h.noticing(ctx), name))
}

// Secrets lists the secret store, by name. It runs no command.
func (h *Host) Secrets() ([]Secret, error) {
	view := h.view()
	names, err := view.Secrets.Names(view.Files)
	if err != nil {
		return nil, failure.Worded(err)
	}
	targets, err := view.All()
	if err != nil {
		return nil, failure.Worded(err)
	}
	users := map[string][]string{}
	for _, t := range targets {
		for name := range t.Variables {
			users[name] = append(users[name], t.ID)
		}
	}
	secrets := make([]Secret, len(names))
	for i, name := range names {
		stored, err := view.Secrets.Get(view.Files, name)
		if err != nil {
			return nil, failure.Worded(err)
		}
		secrets[i] = Secret{Name: name, Kind: "value", UsedBy: append([]string{}, users[name]...)}
		if stored.Command != nil {
			secrets[i].Kind = "command"
		}
	}
	return secrets, nil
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
		stored, _ := view.Secrets.Get(view.Files, name) // A damaged store supplies nothing.
		variables = append(variables, Variable{Name: name, InEnvironment: v.IsSet() && v.Stored == nil, Stored: stored != nil, Optional: !v.Required})
	}
	return variables, nil
}
