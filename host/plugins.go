package host

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/sdk"
)

// A Plugin is a transport or auth plugin.
type Plugin struct {
	Name string `json:"name"`
	// Kind is "transport" or "auth".
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Builtin bool   `json:"builtin"`

	Description string `json:"-"`
	// Options is the JSON Schema of its options, or nil.
	Options json.RawMessage `json:"-"`
	// Variables are those that it is given whenever they are set.
	Variables []string `json:"-"`
	// SHA256 pins an installed plugin.
	SHA256 string `json:"-"`
}

func pluginRow(p registry.Plugin) Plugin {
	return Plugin{p.Name, string(p.Kind), p.Version, p.Builtin(), p.Description, p.Options, p.Variables, p.SHA256}
}

// Plugins returns the built-in plugins, then the installed ones. It starts none.
func (h *Host) Plugins() ([]Plugin, error) {
	all, err := h.plugins.All()
	rows := make([]Plugin, len(all))
	for i, p := range all {
		rows[i] = pluginRow(p)
	}
	return rows, h.public(err)
}

// InstallPlugin copies the program at path into the agent directory and pins
// its SHA-256, which must be sha256 unless that is empty. The program is run, to
// describe itself, and will run with the user's rights. It replaces an installed
// plugin of the same name.
func (h *Host) InstallPlugin(ctx context.Context, path, sha256 string) (Plugin, error) {
	ctx, done := h.errands.begin(ctx)
	defer done()
	if !filepath.IsAbs(path) {
		path = filepath.Join(h.caller.dir(), path)
	}
	p, err := h.plugins.Install(ctx, path, sha256, h.launchConfig("install"))
	if err != nil {
		return Plugin{}, h.public(errors.Join(ctx.Err(), err))
	}
	return pluginRow(p), nil
}

// RemovePlugin deletes an installed plugin, and returns the connections that use
// it. Unless force is set, it refuses if there are any.
func (h *Host) RemovePlugin(ctx context.Context, name string, force bool) (users []string, err error) {
	users, err = h.removePlugin(ctx, name, force)
	return users, h.public(err)
}

func (h *Host) removePlugin(ctx context.Context, name string, force bool) (users []string, err error) {
	p, err := h.findPlugin(name, "")
	if err != nil {
		return nil, err
	}
	if p.Builtin() {
		return nil, errorf(CodeUsage, "%s is built in, and cannot be removed", name)
	}
	ids, err := h.connectionIDs()
	if err != nil {
		return nil, err
	}
	users = slices.DeleteFunc(ids, func(id string) bool {
		t, err := h.resolve(id)
		return err != nil || t.plan.Transport.Plugin != name && (t.plan.Auth == nil || t.plan.Auth.Plugin != name)
	})
	if len(users) > 0 && !force {
		return users, errorf(CodeUsage, "plugin %s is in use by %s", name, strings.Join(users, ", ")).
			hint(`Remove those first, or run "%s".`, command("plugin", "remove", name, "--force"))
	}
	return users, h.plugins.Remove(ctx, p)
}

// findPlugin returns the plugin of that name, and of that kind unless kind is empty.
func (h *Host) findPlugin(name string, kind sdk.Kind) (registry.Plugin, error) {
	p, found, err := h.plugins.Find(name)
	switch {
	case err != nil:
		return p, err
	case found && kind != "" && p.Kind != kind:
		return p, errorf(CodeUsage, "plugin %s is for %s, not %s", name, p.Kind, kind)
	case found:
		return p, nil
	}
	all, _ := h.plugins.All()
	var names []string
	for _, other := range all {
		names = append(names, other.Name)
	}
	return p, errorf(CodeNotFound, "there is no %s %q", strings.TrimSpace(string(kind)+" plugin"), name).
		hint(`Run "%s" to see them, or "%s" to add one.`, command("plugin", "list"), command("plugin", "install", "PATH")).suggest(name, names)
}
