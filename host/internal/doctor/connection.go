package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/primeagent"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	variablesStep = "variables"
	commandStep   = "command"
	sandboxStep   = "sandbox"
	urlStep       = "url"
	signInStep    = "sign-in"
	handshakeStep = "handshake"
)

// checkConnection puts the connection's obstacle, or else the outcome of a
// verification, among the steps that come before it.
func (d *doctor) checkConnection(ctx context.Context, s subject) (checks []Check) {
	stop := func(step string, err error, fix string) []Check {
		check := failed(step, err, fix)
		check.cause = check.cause.About(s.id, check.cause.Step) // The report has a heading for the id.
		return append(checks, check)
	}
	if s.err != nil {
		return stop(settingsStep, s.err, "")
	}
	t := s.target
	obstacle := t.Obstacle()
	stopsAt := func(step failure.Step) bool { return obstacle != nil && obstacle.Step == step }

	if stopsAt(failure.StepSettings) {
		checks = stop(settingsStep, obstacle, "")
		if obstacle.Code == failure.Disabled {
			checks[0].Verdict = Disabled
		}
		return checks
	}
	checks = append(checks, passed(settingsStep, describeSource(t)))
	d.warnOfSettings(t)

	if stopsAt(failure.StepPlugins) {
		return stop(pluginsStep, obstacle, "")
	}
	var plugins []string
	for _, b := range t.Bindings() {
		if err := b.Plugin.Verify(); err != nil {
			return stop(pluginsStep, err, "")
		}
		plugins = append(plugins, b.Plugin.Name)
	}
	checks = append(checks, passed(pluginsStep, strings.Join(plugins, ", ")))

	if stopsAt(failure.StepVariables) {
		return stop(variablesStep, obstacle, "")
	}
	variables := passed(variablesStep, describeVariables(t))
	if obstacle != nil {
		checks = append(checks, variables)
		return stop(signInStep, obstacle, "") // Nothing is sent, so there is no word on the URL.
	}

	if t.Grants != nil {
		checks = append(checks, passed(sandboxStep, "may "+t.Grants.String()))
	}
	err := d.client.Verify(ctx, t)
	var cause failure.Error
	if err != nil {
		cause = *failure.From(err)
	}
	if cause.Step == failure.StepVariables {
		return stop(variablesStep, err, "")
	}
	checks = append(checks, variables)

	result, reach := d.view.Batch.Result(t.ID), describeReach(t)
	rejected := cause.Code == failure.Credentials
	// A transport that has heard from the server knows a better cure than the address.
	hasOwnCure := !t.IsLocal() && cause.Hint != "" && cause.Remedy == nil
	if err != nil && !rejected && !hasOwnCure {
		if fix := reachFix(t, result.LastError); fix != "" {
			return stop(reach.Step, err, fix)
		}
	}
	// A login that is missing or past renewing fails before anything is sent.
	if reach.Detail != "" && (!rejected || !t.UsesLogin()) {
		checks = append(checks, reach)
	}
	if rejected {
		return stop(signInStep, err, "")
	}
	checks = append(checks, passed(signInStep, describeSignIn(t)))
	if err != nil {
		return stop(handshakeStep, err, fmt.Sprintf(`Check that it is an MCP server and runs by itself; "%s" shows how it is set up.`, program.Command("get", t.ID)))
	}
	return append(checks, passed(handshakeStep, termtext.Count(result.ToolCount, "tool")+d.describeChanges(t)))
}

// warnOfSettings reports what is likely a mistake, or would be one in Prime Agent.
func (d *doctor) warnOfSettings(t *resolve.Target) {
	runsScript := slices.ContainsFunc(t.Entry.Args, func(arg string) bool { return arg == "-c" || arg == "-lc" || arg == "-e" })
	for i, arg := range t.Entry.Args {
		if p := placeholder.Unexpanded(arg); p.Name != "" && !runsScript && !slices.Contains(t.Entry.Expand.Args, i) {
			d.warn(fmt.Sprintf("%s: an argument holds the placeholder %s, which prime passes on as it is; \"%s\" has it filled in", t.ID, p, program.Command("set", t.ID, "--expand")))
		}
	}
	for _, note := range t.HiddenSecrets() {
		d.warn(t.ID + ": " + note)
	}
	if primeagent.InUse(t.View) {
		for _, note := range slices.Concat(primeagent.Differences(t.View, t.ID, &t.Entry), primeagent.Obstacles(t)) {
			d.warn(t.ID + ": " + note)
		}
	}
}

func describeSource(t *resolve.Target) string {
	if t.FromCatalog {
		return "from the catalog"
	}
	if t.View.Owner != "" {
		return "an entry of the project " + t.View.Owner
	}
	return "your own entry"
}

func describeVariables(t *resolve.Target) string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(t.Variables)) {
		switch variable := t.Variables[name]; {
		case variable.Stored != nil:
			names = append(names, name+" (stored)")
		case variable.Required:
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none needed")
}

// describeReach has no detail for a transport with neither a command nor a URL.
// Arguments are left out, since no guess at their secrets is sure enough.
func describeReach(t *resolve.Target) Check {
	words := secret.HideArgs(t.Plan.CommandLine())
	switch len(words) {
	case 0:
		url := t.Plan.URL()
		if end := strings.IndexAny(url, "?#"); end >= 0 {
			url = url[:end+1] + "…"
		}
		return passed(urlStep, resolve.DisplayURL(url))
	case 1:
		return passed(commandStep, words[0])
	}
	return passed(commandStep, words[0]+" with "+termtext.Count(len(words)-1, "argument"))
}

// reachFix returns a fix if the server could not be got at at all, and otherwise "".
func reachFix(t *resolve.Target, lastError string) string {
	words := t.Plan.CommandLine()
	if words == nil {
		if lastError != resolve.LastErrorUnreachable {
			return ""
		}
		return "Check the address, that the server is up, and your network and proxy."
	}
	dir, program := t.View.Abs(t.Plan.Cwd()), words[0]
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "Create that directory, or change cwd in the settings."
	}
	if system.IsPath(program) && !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	_, ownPath := t.Entry.Env["PATH"]
	if _, err := exec.LookPath(program); err != nil && !ownPath {
		return "Install the program and make it executable, or put its full path in the settings."
	}
	return ""
}

func describeSignIn(t *resolve.Target) string {
	switch {
	case t.Auth != nil:
		return "through " + t.Auth.Plugin.Name
	case !t.Anonymous():
		return "through headers"
	}
	return "none needed"
}
