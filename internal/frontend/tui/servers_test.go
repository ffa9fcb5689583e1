package tui_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func savedServers(t *testing.T, w *primetest.World) map[string]primetest.Fields {
	t.Helper()
	var settings struct{ MCPServers map[string]primetest.Fields }
	check(t, json.Unmarshal([]byte(w.ReadFile(w.SettingsPath())), &settings))
	return settings.MCPServers
}

func TestAddInspectAndRemoveAServer(t *testing.T) {
	w := newWorld(t)
	server := w.Stdio(twoTools)
	words := append([]string{"--disabled-tools", "chop", "--"}, server.Command...)
	term := open(t, w, "mcp")

	term.press(ctrlN, paste("prime mcp add yard "+termtext.ShellJoin(words...)+" 'two words' ~/logs"), enter)
	term.see("Add yard?", "runs this command on your machine")
	server.WantCount(testserver.Started, 0)
	term.press(enter).see("✓ yard is connected, with 2 tools.", "▌ 2 tools · your server")

	w.Run(append(append([]string{"mcp", "add", "shell"}, words...), "two words", w.Home+"/logs")...).OK()
	if saved := savedServers(t, w); !cmp.Equal(saved["shell"], saved["yard"]) {
		t.Errorf("the shell and the screen saved different entries:\n%s", cmp.Diff(saved["shell"], saved["yard"]))
	}

	// With no login there is nothing to disconnect.
	term.see("enter inspect").press(enter).see("yard · Connected", `disabledTools: ["chop"]`)
	if strings.Contains(term.text(), "Disconnect") {
		t.Error("Disconnect is offered")
	}
	term.choose("Tools").see("list_orders  List the open orders.", "Fell a tree.")
	term.press(esc).choose("Remove").see("Remove yard?", "[ Cancel ]").press("y").see("✓ Removed yard.")
	w.Run("mcp", "get", "yard").WantExit(3)
}

func TestABadLineIsExplainedAndKept(t *testing.T) {
	w := newWorld(t)
	term := open(t, w, "mcp").press(ctrlN)
	for line, problem := range map[string]string{
		"yard -- run 'open":                    "unterminated single-quoted string",
		"linear --url http://127.0.0.1:1/mcp":  "linear is a reserved name",
		"yard --ulr http://127.0.0.1:1/mcp":    "there is no flag --ulr",
		"yard --service nosuchservice --force": `there is no service "nosuchservice"`,
	} {
		term.press(ctrlU, line, enter).see("› "+line, problem)
	}
	term.press(ctrlU, "--help", enter).see("--bearer-token-env-var VARIABLE")
}

func TestAnAddedServerThatWantsALoginOffersOne(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	term.press(ctrlN, "yard --url ", provider.Endpoint, enter).see("Add yard?", provider.Endpoint).press(enter)
	approve(t, term.see("[ Sign in ]").press(enter).address())
	term.see("✓ yard is connected", "enter disconnect")
}

func TestEnterEnablesAndThenChecks(t *testing.T) {
	w := newWorld(t)
	server := w.AddHTTP("yard", twoTools, primetest.Fields{"enabled": false})
	term := open(t, w, "mcp")
	term.press("yard").see("Disabled", "enter enable").press(enter).see("✓ Enabled yard.", "○ Verifying", "enter check now")
	server.WantCount("tools/list", 0)
	term.press(enter).see("● Connected")
	term.press(tab).choose("Disable").see("✓ Disabled yard.")
	wantState(t, w, "yard", "disabled")
}

func TestAFailedCheckShowsTheServersOwnWords(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", testserver.Script{Stdio: testserver.Stdio{Stderr: "no such \x1b[2Jdatabase\n", ExitCode: 3}})
	open(t, w, "mcp").press(enter).see("no such database", "[ Try again ]").press(esc).see("○ Verifying", "The last check failed.")
}

func TestAServerThatLacksAVariableSaysSo(t *testing.T) {
	w := newWorld(t)
	w.AddHTTP("yard", twoTools, primetest.Fields{"bearerTokenEnvVar": "YARD_TOKEN"})
	term := open(t, w, "mcp").press("yard").see("Set the environment variable YARD_TOKEN.", "enter inspect")
	term.press(enter).see("Disable", "[ Back ]").press(enter).see("enter inspect")
	wantState(t, w, "yard", "not_connected")
}

func TestSetupExplainsAndAsksForWhatIsMissing(t *testing.T) {
	w := newWorld(t)
	w.Env["BIRCH_TOKEN"] = "planted-token"
	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer planted-token"}}})
	offer(t, w, primetest.Fields{
		"id": "birch", "label": "Birch",
		"transport": binding("streamable-http", primetest.Fields{"url": server.URL + "/{team}"}),
		"auth":      binding("bearer-env", primetest.Fields{"variable": "{token}"}),
		"setup": primetest.Fields{"kind": "api-key", "reason": "It needs a team and a token.", "fields": []primetest.Fields{
			{"id": "team", "label": "Team name", "example": "TEAM"},
			{"id": "token", "label": "API token", "example": "BIRCH_TOKEN", "secret": true},
		}},
	})
	term := open(t, w, "mcp")
	term.press("birch").see("Requires setup", "It needs a team and a token.", "prime mcp add birch --service birch", "enter set up")
	if strings.Contains(term.press(tab).see("[ Set up ]").text(), "Connect") {
		t.Error("Connect is offered")
	}
	term.press(enter).see("Set up Birch", "Team name", "› such as TEAM")
	term.press(tab, enter).see("Fill in the marked line first.", "› such as TEAM").press("north", enter, enter)
	term.see("Add birch?", server.URL+"/north").press(enter).see("✓ birch is connected")
}

func TestACatalogsCommandMustBeReadToItsEnd(t *testing.T) {
	w := newWorld(t)
	server := w.Stdio(twoTools)
	args := append(server.Command[1:], strings.Repeat("padding.", 200), "the-last-word")
	offer(t, w, primetest.Fields{
		"id": "birch", "label": "Birch",
		"transport": binding("stdio", primetest.Fields{"command": server.Command[0], "args": args}),
		"setup":     primetest.Fields{"kind": "stdio-adapter", "reason": "It runs on this machine."},
	})
	term := open(t, w, "mcp")
	term.press("birch", enter).see("Add birch?", "[ Cancel ]", "y read on").press("y").see("the-last-word", "y save and connect")
	if saved := savedServers(t, w); len(saved) > 0 {
		t.Fatalf("saved before it was agreed to: %v", saved)
	}
	term.choose("Save only").see("✓ Added birch.", "○ Verifying")
	server.WantCount(testserver.Started, 0)
}
