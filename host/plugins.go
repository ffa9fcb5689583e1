package host

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/contract/launch"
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
	all, err := h.resolver.Plugins.All()
	rows := make([]Plugin, len(all))
	for i, p := range all {
		rows[i] = pluginRow(p)
	}
	return rows, failure.Worded(err)
}

// InstallPlugin copies the program at path into the agent directory and pins
// its SHA-256, which must be sha256 unless that is empty. The program is run, to
// describe itself, and will run with the user's rights. It replaces an installed
// plugin of the same name.
func (h *Host) InstallPlugin(ctx context.Context, path, sha256 string) (Plugin, error) {
	ctx, done := h.background.begin(ctx)
	defer done()
	p, err := h.resolver.Plugins.Install(h.noticing(ctx), h.view().Abs(path), sha256, h.launchConfig("install"))
	if err != nil {
		return Plugin{}, failure.Worded(errors.Join(ctx.Err(), err))
	}
	return pluginRow(p), nil
}

// RemovePlugin deletes an installed plugin, and returns the connections that use
// it. Unless force is set, it refuses if there are any.
func (h *Host) RemovePlugin(ctx context.Context, name string, force bool) (users []string, err error) {
	users, err = h.removePlugin(ctx, name, force)
	return users, failure.Worded(err)
}

func (h *Host) removePlugin(ctx context.Context, name string, force bool) (users []string, err error) {
	p, err := h.resolver.FindPlugin(name, "")
	if err != nil {
		return nil, err
	}
	if p.Builtin() {
		return nil, failure.New(failure.Usage, "%s is built in, and cannot be removed", name)
	}
	users = []string{}
	view := h.view().User()
	for _, home := range append([]*resolve.View{view}, view.Projects()...) {
		targets, err := home.Quiet().All()
		if err != nil {
			return nil, err
		}
		for _, t := range targets {
			if t.Plan.Uses(name) {
				users = append(users, t.ID)
			}
		}
	}
	if len(users) > 0 && !force {
		return users, failure.New(failure.Usage, "plugin %s is in use by %s", name, strings.Join(users, ", ")).
			WithHint(`Remove those first, or run "%s".`, program.Command("plugin", "remove", name, "--force"))
	}
	return users, h.resolver.Plugins.Remove(ctx, p)
}

// launchConfig is for a plugin that runs for no connection.
func (h *Host) launchConfig(logName string) launch.Config {
	view := h.view()
	return launch.Config{Dir: view.WorkingDir(), Environ: view.Environ(), Logger: h.log.Named(logName)}
}
