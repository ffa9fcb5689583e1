package host

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
	"github.com/prime-mcp/prime/sdk/plugintest"
)

// CheckOptions adjusts [Host.CheckPlugin].
type CheckOptions struct {
	// Options, if not nil, returns the options for a live round trip, given the
	// plugin's option schema.
	Options func(schema json.RawMessage) (json.RawMessage, error)
	// Endpoint is the server that an auth plugin is asked about in the round trip.
	Endpoint string
}

// A PluginCheck is how a plugin fared on one point of the contract.
type PluginCheck struct {
	Check string `json:"check"`
	// Outcome is "passed", "failed" or "skipped".
	Outcome string `json:"outcome"`
	// Detail may end in indented lines of the plugin's own output.
	Detail string `json:"detail"`
}

// CheckPlugin runs the contract's checks against a program, with the user's
// rights. subject is its path, or the name of a built-in or installed plugin.
// If a check fails, it returns all the results and an error. opts may be nil.
func (h *Host) CheckPlugin(ctx context.Context, subject string, opts *CheckOptions) ([]PluginCheck, error) {
	ctx, done := h.errands.begin(ctx)
	defer done()
	if opts == nil {
		opts = &CheckOptions{}
	}
	program, err := h.programToCheck(subject)
	if err != nil {
		return nil, h.public(err)
	}
	run := h.launchConfig("check")
	config := &plugintest.Config{Endpoint: opts.Endpoint, Environ: run.Environ, Logger: run.Logger, Redact: run.Redact}
	run.Name, run.Path, run.Args = program.Name, program.Path, program.Args
	// A plugin that cannot describe itself is left for the checks to report.
	if info, err := registry.Describe(ctx, run); err == nil {
		if opts.Options != nil {
			if config.Options, err = opts.Options(info.Options); err != nil {
				return nil, err
			}
		}
		b := &binding{plugin: registry.Plugin{Info: info}, references: launch.References(info, config.Options)}
		h.learnSettings(&target{wiring: wiring{auth: b}})
	}

	report := plugintest.Check(ctx, program, config)
	if ctx.Err() != nil {
		return nil, h.public(ctx.Err())
	}
	var checks []PluginCheck
	for _, result := range report.Results {
		checks = append(checks, PluginCheck{result.Check, string(result.Outcome), h.public(errorf(CodeFailed, "%s", result.Detail)).Error()})
	}
	if !report.OK() {
		return checks, errorf(CodeFailed, "%s does not keep the plugin contract", termtext.Line(subject))
	}
	return checks, nil
}

func (h *Host) programToCheck(subject string) (plugintest.Program, error) {
	path := subject
	if !filepath.IsAbs(path) {
		path = filepath.Join(h.caller.dir(), path)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return plugintest.Program{Name: filepath.Base(path), Path: path}, nil
	} else if strings.ContainsAny(subject, "/.") {
		return plugintest.Program{}, errorf(CodeUsage, "%s is not a file", subject).hint("Build the plugin, and name its executable.")
	}
	p, err := h.findPlugin(subject, "")
	if err != nil {
		return plugintest.Program{}, err
	}
	return plugintest.Program{Name: p.Name, Path: p.Path, Args: p.Args()}, p.Verify()
}

// CheckPluginName says why a new plugin of that kind and name could not be installed.
func (h *Host) CheckPluginName(kind, name string) error {
	if err := h.plugins.CheckIdentity(sdk.Info{Kind: sdk.Kind(kind), Name: name}); err != nil {
		return h.public(errorf(CodeUsage, "%v", err))
	}
	return nil
}
