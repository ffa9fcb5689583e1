package doctor

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// publish sets report.Broken, and makes every text in it safe to paste. Each
// connection has already redacted its own secrets, and this goes further.
func publish(report *Report, subjects []subject) {
	query := regexp.MustCompile(`(/[^\s?"]*)\?[^\s"]*[^\s".,:;)]`)
	tildeHome := homeShortener()
	clean := func(text string) string { return tildeHome(query.ReplaceAllString(termtext.Clean(text), "$1?…")) }
	cleanAll := func(checks []Check, private *secret.Set) {
		for i, c := range checks {
			if c.cause != nil {
				private.Keep(unknownSecrets(c.cause)...)
				c.Detail, c.Fix = c.cause.Redacted(private).Text(), private.Text(c.Fix)
			}
			checks[i].Detail, checks[i].Fix = clean(c.Detail), clean(c.Fix)
			report.Broken = report.Broken || c.Verdict == Broken
		}
	}
	report.AgentDir = clean(report.AgentDir)
	cleanAll(report.Checks, &secret.Set{})
	for i, c := range report.Connections {
		report.Connections[i].ID = termtext.Line(c.ID)
		cleanAll(c.Checks, privateValues(subjects[i].target))
	}
}

// privateValues returns what a server may echo of t's settings. A report is
// published, so a value is hidden whether or not its name suggests a secret.
func privateValues(t *resolve.Target) *secret.Set {
	const shortest = 6 // Hiding the 1 of v=1 would hide an exit status too.
	var private secret.Set
	if t == nil {
		return &private
	}
	var values []string
	for _, value := range t.Entry.LiteralHeaders() {
		// A header with a placeholder is never sent, and the report has to name that.
		if placeholder.Unexpanded(value).Name == "" {
			values = append(values, value)
		}
	}
	if u, err := url.Parse(t.Plan.URL()); err == nil {
		values = append(values, u.RawQuery, u.Fragment)
		values = append(values, slices.Concat(slices.Collect(maps.Values(u.Query()))...)...)
	}
	for _, variable := range t.Variables {
		if !filepath.IsAbs(variable.Environment) {
			values = append(values, variable.Environment)
		}
	}
	private.Keep(slices.DeleteFunc(values, func(value string) bool { return len(value) < shortest })...)
	return &private
}

// unknownSecrets finds what looks like a secret that the host never handled, such
// as one that a server read from a file of its own and then logged.
func unknownSecrets(e *failure.Error) []string {
	found := secret.InArgs(strings.Fields(termtext.Clean(e.Message + "\n" + e.ServerText)))
	for _, line := range e.ServerLines() {
		// A label and its value may begin at any word.
		for words := strings.Fields(line); len(words) > 0; words = words[1:] {
			found = append(found, secret.InArgs([]string{strings.Join(words, " ")})...)
		}
	}
	return found
}

// homeShortener returns a function that writes the home directory as ~ wherever a path begins with it.
func homeShortener() func(text string) string {
	home, err := os.UserHomeDir()
	home = filepath.Clean(home)
	if err != nil || home == "/" {
		return func(text string) string { return text }
	}
	pattern := regexp.MustCompile(`\B` + regexp.QuoteMeta(home) + `([^\w-]|$)`)
	return func(text string) string { return pattern.ReplaceAllString(text, "~$1") }
}

// shellPath quotes a path for a shell, which expands ~ only outside quotes.
func shellPath(path string) string {
	if rest, ok := strings.CutPrefix(tilde.Shorten(path), "~/"); ok {
		return "~/" + termtext.ShellJoin(rest)
	}
	return termtext.ShellJoin(path)
}
