package plugins

import (
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

var points = []string{"handshake", "self-description", "option schema", "bad options", "cancellation", "exit on a lost host", "round trip"}

type verdict struct{ Check, Outcome, Detail string }

// wantAllPass checks a program, given flags that allow a round trip.
func (w world) wantAllPass(program string, flags ...string) {
	w.t.Helper()
	var verdicts []verdict
	w.MCP(append([]string{"plugin", "check", program, "--json"}, flags...)...).OK().WantNowhere(apiKey).Decode(&verdicts)
	if !slices.EqualFunc(verdicts, points, func(v verdict, point string) bool { return v.Check == point && v.Outcome == "passed" }) {
		w.t.Errorf("want a pass on each of %q, got %+v", points, verdicts)
	}
}

func TestCheckFailsAtThePointThatIsBroken(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	withKey := []string{"--option", "key=ACME_KEY"}
	for _, c := range []struct {
		sort, fault, point, detail string
		flags                      []string
	}{
		{"key", "prints", "handshake", "Welcome to my plugin!", nil},
		{"key", "exits", "handshake", "cannot find my licence", nil},
		{"tcp", "too-old", "handshake", "too old", nil},
		{"tcp", "claims-too-new", "self-description", "too new", nil},
		{"key", "bad-name", "self-description", `"My Plugin" cannot name a plugin`, nil},
		{"key", "no-version", "self-description", "no version", nil},
		{"key", "bad-schema", "option schema", "bad option schema", nil},
		{"key", "hidden-secret", "option schema", "#/anyOf holds an x-secret", nil},
		{"key", "trusts-options", "bad options", "panic: bad options", nil},
		{"tcp", "ignores-cancellation", "cancellation", "cancelled", nil},
		{"tcp", "lingers", "exit on a lost host", "still running", nil},
		{"key", "gives-nothing", "round trip", "no header and no variable", withKey},
		{"key", "bad-header", "round trip", "X-Api-Key", withKey},
	} {
		t.Run(c.fault, func(t *testing.T) {
			w := newWorld(t)
			w.setFault("acme", c.fault)
			var verdicts []verdict
			w.MCP(append([]string{"plugin", "check", w.fixture(c.sort, "acme"), "--json"}, c.flags...)...).WantExit(1).Decode(&verdicts)
			failed := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.Outcome != "failed" })
			if len(verdicts) != len(points) || len(failed) != 1 || failed[0].Check != c.point || !strings.Contains(failed[0].Detail, c.detail) {
				t.Errorf("want only %q to fail, with %q; got %+v", c.point, c.detail, verdicts)
			}
		})
	}
}

func TestCheckMakesARoundTripOnlyWithOptions(t *testing.T) {
	w := newWorld(t)
	program := w.fixture("tcp", "acme")
	url, journal := w.tcpServer()
	w.MCP("plugin", "check", program).OK().WantStdout(points...).WantStdout("skipped  round trip")
	w.wantAllPass(program, "--option", "url="+url)
	if lists, calls := journal.Count("tools/list"), journal.Count("tools/call"); lists != 1 || calls != 0 {
		t.Errorf("the server saw %d listings and %d calls, want one listing alone", lists, calls)
	}
	w.MCP("plugin", "check", program, "--option", "url=ftp://x").WantExit(1).WantStdout("failed   round trip", "url")
}

func TestCheckTakesAPluginsName(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "install", w.fixture("ticket", "acme")).OK()
	w.Dir = w.Home // Away from the file of that name.
	w.wantAllPass("acme", "--option", "provider="+newProvider(w).URL)
	w.wantAllPass("bearer-env", "--option", "variable=ACME_KEY")
	w.MCP("plugin", "check", "acne").WantExit(3).WantStderr("acme")
	w.MCP("plugin", "check", "./missing").WantExit(2).WantStderr("./missing")
}

func TestCheckDoesNotRepeatASecretGivenInPlaceOfItsVariable(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "check", w.fixture("key", "acme"), "--option", "key="+apiKey).
		WantExit(1).WantStdout("must name an environment variable").WantNowhere(apiKey)
}
