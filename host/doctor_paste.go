package host

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// learnForReport notes what a server may echo of t's settings. A report is
// published, so a value is hidden whether or not its name suggests a secret.
func (h *Host) learnForReport(t *target) {
	const shortest = 6 // Hiding the 1 of v=1 would hide an exit status too.
	h.learnSettings(t)
	values := slices.Collect(maps.Values(t.server.Headers))
	if u, err := url.Parse(t.plan.url()); err == nil {
		values = append(values, u.RawQuery, u.Fragment)
		values = append(values, slices.Concat(slices.Collect(maps.Values(u.Query()))...)...)
	}
	h.secrets.Add(slices.DeleteFunc(values, func(value string) bool { return len(value) < shortest })...)
}

// finish sets d.Broken, and makes every text in d safe to paste.
func (h *Host) finish(d *Diagnosis) {
	query := regexp.MustCompile(`(/[^\s?"]*)\?[^\s"]*[^\s".,:;)]`)
	clean := func(text string) string { return tildeHome(query.ReplaceAllString(termtext.Clean(text), "$1?…")) }
	cleanAll := func(checks []Check) {
		for i, c := range checks {
			// A step that passed says nothing of a server's, and a variable that
			// happens to be "stdio" should not garble it.
			if c.Verdict != VerdictOK {
				c.Detail, c.Fix = hideStrangers(h.secrets.Text(c.Detail)), h.secrets.Text(c.Fix)
			}
			checks[i].Detail, checks[i].Fix = clean(c.Detail), clean(c.Fix)
			d.Broken = d.Broken || c.Verdict == VerdictBroken
		}
	}
	d.AgentDir = clean(d.AgentDir)
	cleanAll(d.Checks)
	for i, c := range d.Connections {
		d.Connections[i].ID = termtext.Line(c.ID)
		cleanAll(c.Checks)
	}
}

// hideStrangers hides what looks like a secret that the host never handled, such
// as one that a server read from a file of its own and then logged.
func hideStrangers(detail string) string {
	_, serverOutput, _ := strings.Cut(detail, "\n")
	found := secret.InArgs(strings.Fields(detail))
	for line := range strings.Lines(serverOutput) {
		// A label and its value may begin at any word.
		for words := strings.Fields(line); len(words) > 0; words = words[1:] {
			found = append(found, secret.InArgs([]string{strings.Join(words, " ")})...)
		}
	}
	var strangers secret.Set
	strangers.Add(found...)
	return strangers.Text(detail)
}

// tildeHome writes the home directory as ~ wherever a path begins with it.
func tildeHome(text string) string {
	home, err := os.UserHomeDir()
	if home = filepath.Clean(home); err != nil || home == "/" {
		return text
	}
	return regexp.MustCompile(`\B`+regexp.QuoteMeta(home)+`([^\w-]|$)`).ReplaceAllString(text, "~$1")
}

// shellPath quotes a path for a shell, which expands ~ only outside quotes.
func shellPath(path string) string {
	if rest, ok := strings.CutPrefix(tilde.Shorten(path), "~/"); ok {
		return "~/" + termtext.ShellJoin(rest)
	}
	return termtext.ShellJoin(path)
}
