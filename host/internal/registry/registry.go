// Package registry knows which plugins there are, and starts them. A plugin is
// either built in or was installed by the user; none is ever searched for.
package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// A Plugin is a built-in or installed plugin. An installed one is described as
// it was when installed, so that nothing has to start to report a state.
type Plugin struct {
	sdk.Info
	// SHA256 pins an installed plugin. It is empty for a built-in one.
	SHA256 string `json:"sha256"`
	Path   string `json:"-"`
}

// Builtin reports whether the plugin is the host's own executable.
func (p Plugin) Builtin() bool { return p.SHA256 == "" }

// A Registry is the plugins of one agent directory.
type Registry struct {
	Store      *store.Store
	Builtins   []sdk.Info
	Executable string
}

// Find returns the plugin of that name.
func (r *Registry) Find(name string) (p Plugin, found bool, err error) {
	if i := slices.IndexFunc(r.Builtins, func(info sdk.Info) bool { return info.Name == name }); i >= 0 {
		return Plugin{Info: r.Builtins[i], Path: r.Executable}, true, nil
	}
	doc, err := r.Store.Plugins.Read()
	if err != nil {
		return p, false, err
	}
	raw := doc.Get("plugins", name)
	if raw == nil {
		return p, false, nil
	}
	if json.Unmarshal(raw, &p) != nil || p.SHA256 == "" || !launch.ValidName(name) {
		return p, false, fmt.Errorf("%s: the entry for %q is damaged; install the plugin again", r.Store.Plugins.Path, name)
	}
	p.Path = r.installedPath(name)
	return p, true, nil
}

// All returns the built-in plugins, then the installed ones by name.
func (r *Registry) All() ([]Plugin, error) {
	doc, err := r.Store.Plugins.Read()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, info := range r.Builtins {
		names = append(names, info.Name)
	}
	var all []Plugin
	for _, name := range append(names, slices.Sorted(slices.Values(doc.Keys("plugins")))...) {
		p, _, err := r.Find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func (r *Registry) installedPath(name string) string {
	return r.Store.Path("plugins", name+system.ProgramSuffix)
}

// Args returns the arguments with which Path is the plugin.
func (p Plugin) Args() []string {
	if p.Builtin() {
		return []string{sdk.BuiltinArg, p.Name}
	}
	return nil
}

// Start runs the plugin. It sets config's Name, Path and Args.
func (p Plugin) Start(ctx context.Context, config launch.Config) (*launch.Process, error) {
	config.Name, config.Path, config.Args = p.Name, p.Path, p.Args()
	if err := p.Verify(); err != nil && !launch.Debugged(p.Name, config.Environ) {
		return nil, err
	}
	process, err := launch.Start(ctx, config)
	if _, statErr := os.Stat(p.Path); err != nil && p.Builtin() && errors.Is(statErr, fs.ErrNotExist) {
		return nil, &sdk.Error{
			Kind:    sdk.Unavailable,
			Message: fmt.Sprintf("%s has been removed or upgraded since this process began", p.Path),
			Hint:    "Restart it, or the program that runs it.",
		}
	}
	return process, err
}

// Verify checks that an installed plugin is still the file that was installed.
func (p Plugin) Verify() error {
	if p.Builtin() {
		return nil
	}
	refusal := &sdk.Error{
		Kind: sdk.Unavailable,
		Hint: fmt.Sprintf(`Run "%s" with a copy that you trust.`, program.Command("plugin", "install", "PATH")),
	}
	file, err := os.Open(p.Path)
	if err != nil {
		refusal.Message = fmt.Sprintf("plugin %s: %v", p.Name, err)
		return refusal
	}
	defer file.Close()
	if sum, err := checksum(file); err != nil || sum != p.SHA256 {
		refusal.Message = fmt.Sprintf("plugin %s failed its checksum: %s has changed since it was installed", p.Name, p.Path)
		return refusal
	}
	return nil
}
