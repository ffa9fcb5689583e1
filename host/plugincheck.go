package host

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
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
	ctx, done := h.background.begin(ctx)
	defer done()
	if opts == nil {
		opts = &CheckOptions{}
	}
	program, err := h.programToCheck(subject)
	if err != nil {
		return nil, failure.Worded(err)
	}
	var secrets conn.Secrets
	run := h.launchConfig("check")
	run.Redact = secrets.Text
	config := &plugintest.Config{Endpoint: opts.Endpoint, Environ: run.Environ, Logger: run.Logger, Redact: run.Redact}
	run.Name, run.Path, run.Args = program.Name, program.Path, program.Args
	// A plugin that cannot describe itself is left for the checks to report.
	if info, err := registry.Describe(ctx, run); err == nil {
		if opts.Options != nil {
			if config.Options, err = opts.Options(info.Options); err != nil {
				return nil, err
			}
		}
		for _, ref := range launch.References(info, config.Options) {
			value, _ := h.Variable(ctx, ref.Variable) // The checks report one that is unset.
			secrets.Keep(value)
			config.Environ = append(slices.Clip(config.Environ), ref.Variable+"="+value)
		}
	}

	report := plugintest.Check(ctx, program, config)
	if ctx.Err() != nil {
		return nil, failure.Worded(ctx.Err())
	}
	var checks []PluginCheck
	for _, result := range report.Results {
		detail := failure.From(errors.New(result.Detail)).Redacted(&secrets).Text()
		checks = append(checks, PluginCheck{result.Check, string(result.Outcome), detail})
	}
	if !report.OK() {
		return checks, failure.Worded(failure.New(failure.Failed, "%s does not keep the plugin contract", termtext.Line(subject)))
	}
	return checks, nil
}

func (h *Host) programToCheck(subject string) (plugintest.Program, error) {
	path := h.view().Abs(subject)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return plugintest.Program{Name: filepath.Base(path), Path: path}, nil
	} else if strings.ContainsAny(subject, "/.") {
		return plugintest.Program{}, failure.New(failure.Usage, "%s is not a file", subject).WithHint("Build the plugin, and name its executable.")
	}
	p, err := h.resolver.FindPlugin(subject, "")
	if err != nil {
		return plugintest.Program{}, err
	}
	return plugintest.Program{Name: p.Name, Path: p.Path, Args: p.Args()}, p.Verify()
}

// CheckPluginName says why a new plugin of that kind and name could not be installed.
func (h *Host) CheckPluginName(kind, name string) error {
	if err := h.resolver.Plugins.CheckIdentity(sdk.Info{Kind: sdk.Kind(kind), Name: name}); err != nil {
		return failure.Worded(failure.New(failure.Usage, "%v", err))
	}
	return nil
}
