package tui_test

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

var findOrders = strings.ReplaceAll(`{
  "name": "find_orders", "description": "Look up what customers have bought.", "annotations": {"readOnlyHint": true},
  "inputSchema": {"type": "object", "required": ["id"], "properties": {
    "id": {"type": "integer", "description": "The order's number."},
    "wood": {"oneOf": [{"const": "b", "title": "Birch"}, {"const": "o", "title": "Oak"}], "default": "o"},
    "note": {"type": "string"}}}}`, "\n", "")

// openTool goes from the list to the page of the first tool that matches.
func openTool(t *testing.T, w *primetest.World, filter string) terminal {
	t.Helper()
	return open(t, w, "mcp").Press("yard", ctrlT).See("filter its tools").Press(filter, enter)
}

func TestToolsComeFromTheStoredListingAndAreFiltered(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("yard", testserver.Script{NoStockTools: true, Tools: append(twoTools.Tools[:2:2], findOrders)})
	w.MCP("verify", "yard").OK()
	term := open(t, w, "mcp").Press("yard", ctrlT).See("3 of 3 tools")
	term.Press("_ord").See("2 of 3 tools").Press(esc, "customers").See("1 of 3 tools", "▌ find_orders")
	term.Press(enter).See("read-only", "id: integer", "The order's number.")
	server.WantCount(testserver.Started, 1)

	term.Press(esc, ctrlR).See("✓ The server lists 3 tools.")
	server.WantCount(testserver.Started, 2)
}

func TestAReadOnlyToolIsFilledInAndCalled(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", testserver.Script{Tools: []string{findOrders}})
	term := openTool(t, w, "find_orders").See("[ Fill in and call ]").Press(enter).See("default: Oak")
	term.Press("many", enter).See("id takes")
	term.Press(primetest.CtrlU, "9007199254740993", enter).See("1) Birch").Press("1", ctrlS)
	term.See("✓", "[ Whole result ]").Press(enter).See(`"id": 9007199254740993`, `"wood": "b"`)
	primetest.WantNone(t, term.Screen(), `"note"`)
	term.Press(esc, esc).See("Call find_orders", "9007199254740993")
}

func TestAToolThatIsNotReadOnlyAsksFirst(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("yard", testserver.Script{})
	term := openTool(t, w, "write").See("may change things").Press(enter).See("Call write", "enter call")
	term.Press(ctrlS).See("Call write on yard?", "[ Cancel ]").Press(enter).See("enter call")
	server.WantCount(testserver.Write, 0)
	term.Press(ctrlS, "y").See("Whole result")
	server.WantCount(testserver.Write, 1)
}

func TestEscCancelsACallAtTheServer(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("yard", testserver.Script{})
	term := openTool(t, w, "slow").Press(enter, ctrlS).See("Call slow on yard?").Press("y")
	server.Await(testserver.Waiting, 1)
	term.Press(esc).See("Cancelled. The tool may have run.")
	server.Await(testserver.Cancelled, 1)
}

// asker calls a tool that asks for a wood and a name, and waits for the question.
func asker(t *testing.T, w *primetest.World) terminal {
	t.Helper()
	question := `{"message": "Which wood?", "requestedSchema": {"type": "object", "required": ["wood"], "properties": {
	  "wood": {"type": "string", "oneOf": [{"const": "b", "title": "Birch"}, {"const": "o", "title": "Oak"}], "default": "o"},
	  "name": {"type": "string"}}}}`
	w.AddStdio("yard", testserver.Script{})
	term := openTool(t, w, "elicit").Press(enter).See("Call elicit")
	term.Resize(80, 40)
	term.Press(primetest.Paste(question), ctrlS).See("Call elicit on yard?").Press("y")
	return term.See("yard asks", "│ Which wood?")
}

func TestAServersFormShowsLabelsAndEnterSendsIt(t *testing.T) {
	term := asker(t, newWorld(t)).Press(enter).See("default: Oak").Press(enter, "Ada").See("enter send").Press(enter)
	term.See("Whole result").Press(enter).See(`"action": "accept"`, `"wood": "o"`, `"name": "Ada"`)
}

func TestAServersQuestionCanBeDeclinedOrCancelled(t *testing.T) {
	term := asker(t, newWorld(t)).choose("Decline").See("Whole result").Press(enter).See(`"action": "decline"`)
	term.Press(esc, esc, ctrlS).See("Call elicit on yard?").Press("y").See("yard asks")
	term.Press(esc).See("Whole result").Press(enter).See(`"action": "cancel"`)
}

func TestAWaitingServersStderrShows(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", testserver.Script{Stdio: testserver.Stdio{Stderr: "Sign in at https://idp.invalid ", StartDelayMs: 100_000}})
	open(t, w, "mcp").Press("yard", enter).See("Sign in at https://idp.invalid").Press(primetest.CtrlC).WantExit(primetest.ExitInterrupted)
}
