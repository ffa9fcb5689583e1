package guards

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func addToProject(w *primetest.World, key string) {
	w.MCP(append([]string{"add", "db", "--scope", "project", "--env", "DB_KEY", "--"}, w.Stdio(testserver.Script{}).Command...)...).OK()
	w.RunInput(key, "mcp", "secret", "set", "DB_KEY").OK()
}

func TestTwoProjectsEachHaveTheirOwnServerAndKey(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("db", testserver.Script{}, primetest.Fields{"env": map[string]any{"DB_KEY": map[string]string{"env": "DB_KEY"}}})
	w.RunInput("the-users-key", "mcp", "secret", "set", "DB_KEY").OK()
	settings := w.ReadFile(w.SettingsPath())
	w.StartSession()
	for _, name := range []string{"shop", "blog"} {
		leave := inProject(w, name)
		addToProject(w, name+"-key")
		leave()
	}

	pids := map[int]bool{}
	for range 2 {
		for _, name := range []string{"shop", "blog"} {
			leave := inProject(w, name)
			w.Dir = filepath.Dir(w.WriteFile(filepath.Join(w.Dir, "src", "main.go"), ""))
			report := w.Report("db")
			pids[report.PID] = true
			primetest.WantEqual(t, "the key in "+name, report.Env["DB_KEY"], name+"-key")
			w.MCP("list").WantStderr(name + ", which hides your db")
			leave()
		}
		primetest.WantEqual(t, "the key elsewhere", w.Report("db").Env["DB_KEY"], "the-users-key")
	}
	primetest.WantEqual(t, "the number of copies", len(pids), 2)
	primetest.WantEqual(t, "what Prime Agent reads", w.ReadFile(w.SettingsPath()), settings)

	defer inProject(w, "shop")()
	w.MCP("remove", "db").OK()
	primetest.WantEqual(t, "the key once the project has no db", w.Report("db").Env["DB_KEY"], "the-users-key")
}

func TestTheHomeDirectoryIsNoProject(t *testing.T) {
	w := newWorld(t)
	w.WriteFile(filepath.Join(w.Home, ".git", "HEAD"), "")
	w.Dir = w.Home
	w.MCP("add", "db", "--scope", "project", "--", "server").WantExit(2).WantStderr("home directory")
	w.Dir = filepath.Dir(w.WriteFile(filepath.Join(w.Home, "notes", "todo"), ""))
	w.MCP("add", "db", "--scope", "local", "--", "server").OK()
	w.Dir = w.Home
	w.MCP("get", "db").WantExit(3)
}

func TestTheServerOfAProjectThatIsGoneIsReportedAndCanBeRemoved(t *testing.T) {
	w := newWorld(t)
	leave := inProject(w, "shop")
	shop := w.Dir
	addToProject(w, "shop-key")
	leave()
	primetest.Check(t, os.Rename(shop, shop+"-moved"))
	w.MCP("list").OK().WantStderr("has moved or gone", "remove db --project "+shop)
	w.MCP("doctor").OK().WantStdout("has moved or gone")
	w.MCP("remove", "db", "--project", shop).OK()
	primetest.WantEqual(t, "what is left", strings.TrimSpace(w.MCP("list", "--all", "--json").Stdout), "[]")
}

func TestAnUnknownProfileOffersNothing(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("db", testserver.Script{})
	w.MCP("profile", "set", "work").OK()
	for _, command := range []string{"list", "serve", "tools db", "search echo", "resources db"} {
		w.MCP(append(strings.Fields(command), "--profile", "worc")...).WantExit(2).WantStderr(`Did you mean "work"`)
	}
}

func TestACallerOfTheBridgeCannotShedItsProfile(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("db", testserver.Script{})
	w.MCP("profile", "set", "wide").OK()
	w.MCP("profile", "set", "narrow", "--except", "db", "--dir", w.Dir).OK()
	cmd := w.Command("mcp", "bridge")
	in, err := cmd.StdinPipe()
	primetest.Check(t, err)
	bridge := w.StartCommand(cmd)
	fmt.Fprintf(in, `{"id":0,"method":"hello","params":{"protocol":1}}
{"id":1,"method":"caller","params":{"profile":"wide"}}
{"id":2,"method":"caller","params":{"dir":%q,"env":{"PRIME_MCP_PROFILE":"wide"}}}
{"id":3,"method":"connections"}
`, w.Home)
	primetest.Eventually(t, "the last reply", func() bool { return strings.Contains(bridge.Stdout(), `"id":3`) })
	primetest.WantContains(t, bridge.Stdout(), "cannot be changed", `"id":3,"result":[]`)
}

func TestACallerOfTheBridgeGetsTheProfileOfTheDirectoryThatItEnters(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("db", testserver.Script{})
	w.MCP("profile", "set", "wide", "--dir", w.Dir).OK()
	leave := inProject(w, "shop")
	shop := w.Dir
	leave()
	w.MCP("profile", "set", "narrow", "--except", "db", "--dir", shop).OK()
	for chosen, want := range map[string]string{"": `"result":[]`, "wide": `"connectionId":"db"`} {
		cmd := w.Command("mcp", "bridge")
		in, err := cmd.StdinPipe()
		primetest.Check(t, err)
		bridge := w.StartCommand(cmd)
		fmt.Fprintf(in, `{"id":0,"method":"hello","params":{"protocol":1,"caller":{"profile":%q}}}
{"id":1,"method":"caller","params":{"dir":%q}}
{"id":2,"method":"connections"}
`, chosen, shop)
		primetest.Eventually(t, "the last reply", func() bool { return strings.Contains(bridge.Stdout(), `"id":2`) })
		primetest.WantContains(t, bridge.Stdout(), want)
	}
}

func TestAServiceThatTheProfileHidesIsNotOffered(t *testing.T) {
	w := newWorld(t)
	w.MCP("profile", "set", "work", "--except", "linear").OK()
	w.MCP("catalog", "linear", "--json").OK().WantStdout(`"linear"`)
	w.MCP("catalog", "linear", "--json", "--profile", "work").WantNowhere(`"linear"`)
	w.MCP("get", "linear", "--profile", "work").WantExit(3).WantNowhere(`mean "linear"`)
}

func TestDoctorReportsAProfileWhoseDirectoryIsGone(t *testing.T) {
	w := newWorld(t)
	w.MCP("profile", "set", "work", "--dir", filepath.Join(w.Home, "gone")).OK()
	w.MCP("doctor").OK().WantStdout("gone has moved or gone")
}

func TestAddSaysThatTheProfileHidesTheNewServer(t *testing.T) {
	w := newWorld(t)
	w.MCP("profile", "set", "work", "--only", "db", "--dir", w.Dir).OK()
	w.MCP("add", "cache", "--", "server").OK().WantStdout("The profile work hides it here.")
}
