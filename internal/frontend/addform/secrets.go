package addform

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// MoveSecrets returns the form with a new variable in the place of each secret in
// its URL or arguments. [Form.Save] stores their values, so get consent first.
func (f Form) MoveSecrets(h *host.Host) Form {
	own, _ := json.Marshal(f.Server) // Saving reports an entry that cannot be written.
	inUse := h.VariablesInUse()
	isTaken := func(name string) bool {
		// A project's server falls back on the user's store.
		isStored := hasValue(h, name) || hasValue(h.InUserScope(), name)
		return isStored || inUse[name] || strings.Contains(string(own), name)
	}
	f.secrets = map[string]string{}
	f.Server.MoveSecrets(func(value string) string {
		base := secret.VariableFor(f.Name, "SECRET")
		name := base
		for n := 2; f.secrets[name] != "" || isTaken(name); n++ {
			name = fmt.Sprint(base, "_", n)
		}
		f.secrets[name] = value
		return name
	})
	return f
}

// ToStore returns the names of the secrets that [Form.Save] stores.
func (f Form) ToStore() []string { return slices.Sorted(maps.Keys(f.secrets)) }

// Check reports why the host would refuse the form. It saves nothing.
func (f Form) Check(ctx context.Context, h *host.Host) error {
	_, err := h.AddServer(ctx, f.Name, f.Server, &host.AddOptions{Force: f.Force, DryRun: true})
	return err
}

// Save adds the server, after any secrets that were moved out of it.
func (f Form) Save(ctx context.Context, h *host.Host) (notes []string, err error) {
	if len(f.secrets) > 0 {
		if err := f.Check(ctx, h); err != nil {
			return nil, err
		}
		if err := h.AddSecrets(ctx, f.secrets); err != nil {
			return nil, err
		}
		notes = append(notes, "Stored "+strings.Join(f.ToStore(), ", ")+", which the settings now name.")
	}
	more, err := h.AddServer(ctx, f.Name, f.Server, &host.AddOptions{Force: f.Force})
	return append(notes, more...), err
}
