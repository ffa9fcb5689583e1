package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	variablesStep = "variables"
	commandStep   = "command"
	urlStep       = "url"
	signInStep    = "sign-in"
	handshakeStep = "handshake"
)

// checkup walks t's steps. The rules are those that a call goes by, and all that
// is added here is which step each belongs to.
func (h *Host) checkup(ctx context.Context, t *target) (checks []Check) {
	stop := func(step string, err error, fix string) []Check {
		check := h.failed(step, err, fix)
		check.Detail = strings.TrimPrefix(check.Detail, t.id+": ")
		return append(checks, check)
	}
	unusable := h.checkSettings(t)
	switch {
	case t.server.disabled():
		check := stop(settingsStep, unusable, "")[0]
		check.Verdict = VerdictDisabled
		return []Check{check}
	case t.problem != nil && !t.lacksPlugin, t.needsSetup:
		return stop(settingsStep, unusable, "")
	}
	checks = append(checks, passed(settingsStep, map[Source]string{SourceUser: "your own entry", SourceCatalog: "from the catalog"}[t.source]))

	if t.lacksPlugin {
		return stop(pluginsStep, unusable, "")
	}
	var plugins, variables []string
	for _, b := range t.bindings() {
		if err := b.plugin.Verify(); err != nil {
			return stop(pluginsStep, err, "")
		}
		plugins = append(plugins, b.plugin.Name)
		for _, ref := range b.references {
			variables = append(variables, ref.Variable)
		}
	}
	checks = append(checks, passed(pluginsStep, strings.Join(plugins, ", ")))

	if unusable != nil {
		return stop(variablesStep, unusable, "")
	}
	slices.Sort(variables)
	checks = append(checks, passed(variablesStep, cmp.Or(strings.Join(slices.Compact(variables), ", "), "none needed")))

	reach := t.reachCheck()
	if err := h.checkCredentials(t); err != nil {
		return stop(signInStep, err, "") // Nothing is sent, so there is no word on the URL.
	}
	row, err := h.Verify(ctx, t.id)
	rejected := err != nil && classify(err).Code == CodeCredentials
	if err != nil && !rejected {
		if fix := h.reachFix(t, row); fix != "" {
			return stop(reach.Step, err, fix)
		}
	}
	// A login that is missing or past renewing fails before anything is sent.
	if reach.Detail != "" && (!rejected || !t.usesLogin()) {
		checks = append(checks, reach)
	}
	if rejected {
		return stop(signInStep, err, "")
	}
	checks = append(checks, passed(signInStep, t.signInSummary()))
	if err != nil {
		return stop(handshakeStep, err, fmt.Sprintf(`Check that it is an MCP server and runs by itself; "%s" shows how it is set up.`, command("get", t.id)))
	}
	detail := "succeeded"
	if row.ToolCount != nil {
		detail = termtext.Count(*row.ToolCount, "tool")
	}
	return append(checks, passed(handshakeStep, detail))
}

// spelledOut returns t's plan as a settings entry, which a service does not have.
func (t *target) spelledOut() (s Server) {
	s.setPlan(t.plan)
	return s
}

// reachCheck has no detail for a transport with neither a command nor a URL.
// Arguments are left out, since no guess at their secrets is sure enough.
func (t *target) reachCheck() Check {
	s := t.spelledOut()
	switch {
	case s.Command == "":
		if end := strings.IndexAny(s.URL, "?#"); end >= 0 {
			s.URL = s.URL[:end+1] + "…"
		}
		return passed(urlStep, displayURL(s.URL))
	case len(s.Args) == 0:
		return passed(commandStep, s.Command)
	}
	return passed(commandStep, s.Command+" with "+termtext.Count(len(s.Args), "argument"))
}

// reachFix returns a fix if a check failed for want of getting to the server at
// all, and otherwise "".
func (h *Host) reachFix(t *target, row Connection) string {
	s := t.spelledOut()
	if s.Command == "" {
		if row.LastError != LastErrorUnreachable {
			return ""
		}
		return "Check the address, that the server is up, and your network and proxy."
	}
	from := func(dir, path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	dir, program := from(h.caller.dir(), s.Cwd), s.Command
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "Create that directory, or change cwd in the settings."
	}
	if strings.Contains(program, "/") {
		program = from(dir, program)
	}
	if _, err := exec.LookPath(program); err != nil {
		return "Install the program and make it executable, or put its full path in the settings."
	}
	return ""
}

func (t *target) signInSummary() string {
	switch {
	case t.auth != nil:
		return "through " + t.auth.plugin.Name
	case !t.anonymous():
		return "through headers"
	}
	return "none needed"
}
