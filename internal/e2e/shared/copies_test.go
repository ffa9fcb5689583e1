//go:build unix

package shared

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAKeepAliveServerHasACopyInEachProject(t *testing.T) {
	w := newWorld(t)
	work, personal := w.project("work"), w.project("personal")
	w.Dir = work
	w.MCP(append([]string{"add", "db", "--force", "--keep-alive", "--"}, w.command...)...).OK()
	w.wantQuiet(1)

	w.Dir = w.dir("personal/src")
	primetest.WantEqual(t, "directory", w.wantQuiet(1).Dir, personal)
	w.Dir = personal
	w.wantQuiet(2)
	w.Dir = w.dir("work/deep/down")
	primetest.WantEqual(t, "directory", w.wantQuiet(2).Dir, work)
}

func TestCallersOutsideAnyProjectShareACopyAndAreToldWhere(t *testing.T) {
	w := newWorld(t)
	first := w.dir("first")
	w.Dir = first
	w.wantQuiet(1)
	w.Dir = w.dir("second")
	w.wantCount(2).WantStderr("runs in " + first)
	w.wantCount(3).WantStderr("runs in " + first)
}

func TestAnEntryKeepsItsCwd(t *testing.T) {
	w := newWorld(t)
	fixed := w.dir("fixed")
	w.set(fields{"keepAlive": true, "cwd": fixed})
	for i, project := range []string{"work", "personal"} {
		w.Dir = w.project(project)
		primetest.WantEqual(t, "directory", w.wantQuiet(i+1).Dir, fixed)
	}
}

func TestADotInRootsIsTheCallersProjectOrElseItsDirectory(t *testing.T) {
	w := newWorld(t)
	server := w.Stdio(testserver.Script{Era: testserver.Legacy})
	w.MCP(append([]string{"add", "files", "--keep-alive", "--root", ".", "--"}, server.Command...)...).OK()
	project, loose, other := w.project("work"), w.dir("loose"), w.dir("other")
	for dir, want := range map[string]string{w.dir("work/src"): project, loose: loose, other: other} {
		w.Dir = dir
		w.MCP("call", "files", "ask", "method=roots/list").OK().WantStdout(`"file://` + want + `"`)
	}
}

func TestAListingBelongsToItsDirectory(t *testing.T) {
	for name, entry := range map[string]fields{"plain": {}, "keepAlive": {"keepAlive": true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.set(entry)
			w.Dir = w.project("work")
			w.MCP("tools", "db").OK().WantStdout("in_work")
			w.Dir = w.project("personal")
			w.MCP("search", "in_work in_personal").OK().WantStdout("in_personal").WantNowhere("in_work")
			w.Dir = w.project("third")
			primetest.WantContains(t, w.serve().request("tools/list", "{}"), "in_third")
			w.wantEvents("locked-out", 0)
		})
	}
}

func TestAStoredCommandGivesEachCallerItsOwnKey(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("api", testserver.Script{}, fields{"keepAlive": true, "env": fields{"KEY": fields{"env": "API_KEY"}}})
	runs := filepath.Join(w.Home, "runs")
	w.MCP("secret", "set", "API_KEY", "--", w.WriteScript("print", `echo >>`+runs+`; echo "key-of-$AWS_PROFILE"`)).OK()
	before, _ := os.ReadFile(runs)

	pids := map[string]int{}
	for _, profile := range []string{"prod", "staging", "prod", "staging"} {
		w.Env["AWS_PROFILE"] = profile
		r := w.Report("api")
		if r.Env["KEY"] != "key-of-"+profile || (pids[profile] != 0 && pids[profile] != r.PID) {
			t.Errorf("%s got process %d with %q; the earlier ones were %v", profile, r.PID, r.Env["KEY"], pids)
		}
		pids[profile] = r.PID
	}
	primetest.WantEqual(t, "runs of the command", len(w.ReadFile(runs))-len(before), 2)
	w.Env["UNRELATED"] = "1"
	primetest.WantEqual(t, "the process of a caller with the same key", w.Report("api").PID, pids["staging"])
}

func TestAKernelJoinsOnlyTheSessionThatItsVariableNames(t *testing.T) {
	const peek = `{"connection":"db","tool":"peek","card":true}`
	w := newWorld(t)
	own := w.startPeer(primetest.Binary(t), "bridge")
	primetest.WantContains(t, own.request("call", peek), `"count":1`)
	primetest.WantEqual(t, "the session's pid", w.sessionPID(), 0)
	own.request("reload", `{"wait":true}`)

	w.Env["PRIME_MCP_SESSION"] = "agent"
	w.stopLater()
	w.wantQuiet(1)
	joined := w.startPeer(primetest.Binary(t), "bridge")
	primetest.WantContains(t, joined.request("call", peek), `"count":2`)
	primetest.WantContains(t, joined.request("tools", `{"connection":"db"}`), `"save"`)
	joined.request("reload", `{"wait":true}`) // This closes only its own.
	w.wantQuiet(3)

	w.MCP("session", "restart", "db").OK()
	joined.request("call", peek)
	primetest.WantContains(t, joined.others, lostState)
}

func TestAnEmptyListingIsRenewed(t *testing.T) {
	w := newWorld(t)
	for _, entry := range []fields{{}, {"keepAlive": true}} {
		w.set(entry)
		w.Dir = t.TempDir()
		closed := w.WriteFile("closed", "")
		w.MCP("verify", "db").OK()
		primetest.Check(t, os.Remove(closed))
		w.MCP("search", "save").OK().WantStdout("save")
	}
}

func TestServeRenewsAnEmptyListing(t *testing.T) {
	w := newWorld(t)
	w.set()
	closed := w.WriteFile("closed", "")
	w.MCP("verify", "db").OK()
	primetest.Check(t, os.Remove(closed))
	primetest.WantContains(t, w.serve().request("tools/list", "{}"), "db__save")
}

func TestADayOldListingIsRenewed(t *testing.T) {
	w := newWorld(t)
	w.set()
	w.MCP("tools", "db").OK()
	age := func() {
		files, _ := filepath.Glob(filepath.Join(w.AgentDir, "mcp-host", "listings", "*", "*.json"))
		primetest.WantEqual(t, "stored listings", len(files), 1)
		primetest.Check(t, os.Chtimes(files[0], time.Time{}, time.Now().Add(-25*time.Hour)))
	}
	age()
	for range 2 {
		w.MCP("search", "save").OK().WantStdout("save")
	}
	w.wantEvents("started", 2)

	age()
	primetest.WantContains(t, w.serve().request("tools/list", "{}"), "db__save")
	w.await("started", 3)
}
