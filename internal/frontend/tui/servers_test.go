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
	primetest.Check(t, json.Unmarshal([]byte(w.ReadFile(w.SettingsPath())), &settings))
	return settings.MCPServers
}

func TestAddInspectAndRemoveAServer(t *testing.T) {
	w := newWorld(t)
	server := w.Stdio(twoTools)
	words := append([]string{"--disabled-tools", "chop", "--"}, server.Command...)
	term := open(t, w, "mcp")

	term.Press(primetest.CtrlN, primetest.Paste("prime mcp add yard "+termtext.ShellJoin(words...)+" 'two words' ~/logs"), enter)
	term.See("Add yard?", "runs this command on your machine")
	server.WantCount(testserver.Started, 0)
	term.Press(enter).See("✓ yard is connected, with 2 tools.", "▌ yard  2 tools")

	w.Run(append(append([]string{"mcp", "add", "shell"}, words...), "two words", w.Home+"/logs")...).OK()
	if saved := savedServers(t, w); !cmp.Equal(saved["shell"], saved["yard"]) {
		t.Errorf("the shell and the screen saved different entries:\n%s", cmp.Diff(saved["shell"], saved["yard"]))
	}

	// With no login there is nothing to disconnect.
	term.See("enter inspect").Press(enter).See("yard · Connected", `disabledTools: ["chop"]`)
	if strings.Contains(term.Screen(), "Disconnect") {
		t.Error("Disconnect is offered")
	}
	term.choose("Tools").See("list_orders  List the open orders.", "Fell a tree.")
	term.Press(esc).choose("Remove").See("Remove yard?", "[ Cancel ]").Press("y").See("✓ Removed yard.")
	w.MCP("get", "yard").WantExit(3)
}

func TestABadLineIsExplainedAndKept(t *testing.T) {
	w := newWorld(t)
	term := open(t, w, "mcp").Press(primetest.CtrlN)
	for line, problem := range map[string]string{
		"yard -- run 'open":                    "unterminated single-quoted string",
		"linear --url http://127.0.0.1:1/mcp":  "linear is a reserved name",
		"yard --ulr http://127.0.0.1:1/mcp":    "there is no flag --ulr",
		"yard --service nosuchservice --force": `there is no service "nosuchservice"`,
	} {
		term.Press(primetest.CtrlU, line, enter).See("› "+line, problem)
	}
	term.Press(primetest.CtrlU, "--help", enter).See("--bearer-token-env-var VARIABLE")
}

func TestAnAddedServerThatWantsALoginOffersOne(t *testing.T) {
	w := newWorld(t)
	provider := offerBirch(t, w, testidp.Config{})
	term := open(t, w, "mcp")
	term.Press(primetest.CtrlN, "yard --url ", provider.Endpoint, enter).See("Add yard?", provider.Endpoint).Press(enter)
	approve(t, term.See("[ Sign in ]").Press(enter).address())
	term.See("✓ yard is connected", "enter disconnect")
}

func TestEnterEnablesAndThenChecks(t *testing.T) {
	w := newWorld(t)
	server := w.AddHTTP("yard", twoTools, primetest.Fields{"enabled": false})
	term := open(t, w, "mcp")
	term.Press("yard").See("Disabled", "enter enable").Press(enter).See("✓ Enabled yard.", "○ Verifying", "enter check now")
	server.WantCount("tools/list", 0)
	term.Press(enter).See("● Connected")
	term.Press(tab).choose("Disable").See("✓ Disabled yard.")
	w.WantStatus("yard", "disabled")
}

func TestAFailedCheckShowsTheServersOwnWords(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", testserver.Script{Stdio: testserver.Stdio{Stderr: "no such \x1b[2Jdatabase\n", ExitCode: 3}})
	open(t, w, "mcp").Press(enter).See("no such database", "[ Try again ]").Press(esc).See("○ Verifying", "The last check failed.")
}

func TestAServerThatLacksAVariableSaysSo(t *testing.T) {
	w := newWorld(t)
	w.AddHTTP("yard", twoTools, primetest.Fields{"bearerTokenEnvVar": "YARD_TOKEN"})
	term := open(t, w, "mcp").Press("yard").See("YARD_TOKEN", "enter store key")
	term.Press(enter).See("Store a key for yard").Press(enter).See("Nothing was stored.")
	w.WantStatus("yard", "not_connected")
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
	term.Press("birch").See("Requires setup", "It needs a team and a token.", "prime mcp add birch --service birch", "enter set up")
	if strings.Contains(term.Press(tab).See("[ Set up ]").Screen(), "Connect") {
		t.Error("Connect is offered")
	}
	term.Press(enter).See("Set up Birch", "Team name", "› such as TEAM")
	term.Press(tab, enter).See("Fill in the marked line first.", "› such as TEAM").Press("north", enter, enter)
	term.See("Add birch?", server.URL+"/north").Press(enter).See("✓ birch is connected")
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
	term.Press("birch", enter).See("Add birch?", "[ Cancel ]", "y read on").Press("y").See("the-last-word", "y save and connect")
	if saved := savedServers(t, w); len(saved) > 0 {
		t.Fatalf("saved before it was agreed to: %v", saved)
	}
	term.choose("Save only").See("✓ Added birch.", "○ Verifying")
	server.WantCount(testserver.Started, 0)
}

func TestAServerCanBeAddedToTheProject(t *testing.T) {
	w := newWorld(t)
	open(t, w, "mcp").Press("\x0e", "yard --scope project -- yard-server", enter).See("Add yard?").choose("Save only").See("✓ Added yard.")
	w.MCP("get", "yard", "--json").OK().WantStdout(`"project"`)
}
