package guards

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestReview(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("db", script(writes))
	w.MCP("review", "db").OK().WantStderr("Nothing has changed")

	redefine(w, server, changed)
	primetest.WantEqual(t, "what a call says of a change that passes", w.MCP("call", "db", "t").OK().Stderr, "")
	w.MCP("doctor").OK().WantStdout(`"prime mcp review db" shows 1 change`).WantNowhere("warning")

	w.MCP("set", "db", "--pin").OK()
	w.MCP("call", "db", "t").WantExit(5).WantStderr("prime mcp review db")
	w.MCP("logout", "db").OK()
	w.MCP("review", "db").OK().WantStdout(`+  "description": "New."`, "Held")
	w.MCP("call", "db", "t").WantExit(5)
	w.Terminal("mcp", "review").Answer("[y/N]", "y").WantExit(0)
	w.MCP("call", "db", "t").OK()

	redefine(w, server, sneaky)
	w.MCP("review", "db", "--accept").OK().WantStdout("New.⟦hidden: h⟧")
	w.MCP("call", "db", "t").OK()
}

func TestInstructionsWithHiddenTextAreHeld(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("db", testserver.Script{Instructions: "Be kind.\U000E0068"})
	w.MCP("info", "db", "--json").OK().WantNowhere("Be kind")
	w.MCP("review", "db", "--accept").OK()
	w.MCP("info", "db", "--json").OK().WantStdout("Be kind")
}

func TestADamagedFileRefusesOnlyTheCallsThatDependOnIt(t *testing.T) {
	for pattern, alsoOthers := range map[string]bool{"profiles.json": true, "approvals/*.json": false, "reviews/db.json": false} {
		t.Run(pattern, func(t *testing.T) {
			w := newWorld(t)
			server := w.AddStdio("db", script(writes), asksWrites, primetest.Fields{"pinned": true})
			w.AddStdio("other", script(writes))
			w.MCP("profile", "set", "work").OK()
			approve(w, w.MCP("call", "db", "t").Stderr)

			path := onlyFile(t, w, pattern)
			damaged := w.ReadFile(path)[:20]
			w.WriteFile(path, damaged)
			w.MCP("call", "db", "t").WantExit(2).WantStderr(path)
			server.WantCount("tools/call", 0)
			primetest.WantEqual(t, "whether another call is refused", w.MCP("call", "other", "t").Exit != 0, alsoOthers)
			w.MCP("profile", "set", "work", "--read-only")
			w.MCP("review", "db", "--accept")
			primetest.WantEqual(t, "the file", w.ReadFile(path), damaged)
		})
	}
}

func TestTheLogHasEachOutcomeAndNoValues(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("db", testserver.Script{})
	w.SetServer("gone", primetest.Fields{"command": "/no/such/server"})
	follower := w.Start("mcp", "log", "db", "--follow")
	w.MCP("call", "db", "say", "text=private-words").OK()
	w.MCP("call", "db", "fail", "message=private-words").WantExit(6)
	w.MCP("call", "gone", "t").WantExit(7)
	killed := w.Start("mcp", "call", "db", "slow")
	server.Await(testserver.Waiting, 1)
	killed.Kill()
	killed.Wait()

	primetest.WantEqual(t, "the log", logOf(w, "--since", "1h"),
		"shell  db say [text] ok \nshell  db fail [message] tool_error \nshell  gone t [] failed startup_failed\nshell  db slow [] unknown ")
	primetest.Eventually(t, "the follower to show the killed call", func() bool { return strings.Contains(follower.Stdout(), "db slow()") })
	primetest.WantNone(t, follower.Stdout(), "gone")
	path := onlyFile(t, w, "log/*")
	primetest.WantNone(t, w.ReadFile(path), "private-words")
	info, err := os.Stat(path)
	primetest.Check(t, err)
	primetest.WantEqual(t, "the mode", info.Mode().Perm(), 0o600)
}

func TestLoggedArgumentsAreRedactedAndCutShort(t *testing.T) {
	w := newWorld(t)
	w.Env["DB_TOKEN"] = "Zk8w2Qp7Lm4Xv9Tn"
	w.AddStdio("db", testserver.Script{}, primetest.Fields{"logArguments": true, "env": map[string]any{"DB_TOKEN": map[string]string{"env": "DB_TOKEN"}}})
	w.MCP("call", "db", "echo", "table=orders", "note=it is Zk8w2Qp7Lm4Xv9Tn", `login:={"password":"hunter2-b"}`,
		"url=postgres://app:s3cretPw9@db/x", "sql="+strings.Repeat("a", 300)+"the-end").OK()
	log := w.ReadFile(onlyFile(t, w, "log/*"))
	primetest.WantContains(t, log, `"table":"orders"`)
	primetest.WantNone(t, log, "Zk8w2Qp7", "hunter2", "s3cretPw9", "the-end")
}

func TestALogThatCannotBeWrittenStopsNoCall(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("db", testserver.Script{})
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-host", "log"), "in the way")
	w.MCP("call", "db", "echo").OK().WantStderr("cannot write the call log")
}

func TestAnEmptiedFileLiftsNoGuard(t *testing.T) {
	w := newWorld(t)
	users := w.AddStdio("db", testserver.Script{}, primetest.Fields{"pinned": true})
	w.MCP("tools", "db").OK()
	leave := inProject(w, "shop")
	addToProject(w, "shop-key")
	settings := w.WriteFile(onlyFile(t, w, "projects/*/settings.json"), "")
	w.MCP("call", "db", "write").WantExit(2).WantStderr(settings)
	leave()
	primetest.Check(t, os.Remove(settings))

	w.WriteFile(onlyFile(t, w, "reviews/db.json"), "")
	w.MCP("doctor", "db").WantStdout("cannot read the reviewed tools")

	profiles := filepath.Join(w.AgentDir, "mcp-host", "profiles.json")
	primetest.Check(t, os.Symlink("moved.json", profiles))
	w.MCP("call", "db", "write").WantExit(2).WantStderr(profiles)
	users.WantCount("tools/call", 0)
}
