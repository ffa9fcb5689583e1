package tui_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const ctrlL = "\x0c"

func TestThirteenServersFit(t *testing.T) {
	w := newWorld(t)
	var names []string
	for n := range 13 {
		names = append(names, fmt.Sprintf("server%02d", n))
		w.AddStdio(names[n], twoTools)
	}
	open(t, w, "mcp").See(names...)
}

func TestSearchFindsTheUsersToolsAndMarksThoseThatWrite(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", testserver.Script{NoStockTools: true, Tools: append(twoTools.Tools[:2:2], findOrders)})
	w.MCP("verify", "yard").OK()
	term := open(t, w, "mcp").Press("open orders").See("▌ list_orders  yard", "find_orders  yard")
	for line := range strings.Lines(term.Screen()) {
		row, _, _ := strings.Cut(line, "│")
		primetest.WantEqual(t, "whether this writes: "+row, strings.Contains(row, "✎ writes"), strings.Contains(row, "list_orders"))
	}
	term.Press(enter).See("yard · list_orders", "[ Call ]")
}

func TestAWholeResultReadsAsTextAndCanBeSearched(t *testing.T) {
	w := newWorld(t)
	text := "# Invoice\n" + strings.Repeat("An ordinary line of text.\n", 5000) + "The Total is 7.\nNo other total."
	result, _ := json.Marshal(map[string]any{"content": []any{map[string]string{"type": "text", "text": text}}, "structuredContent": map[string]string{"result": text}})
	w.AddStdio("yard", testserver.Script{Tools: []string{findOrders}, Results: map[string]string{"tools/call": string(result)}})
	term := openTool(t, w, "find_orders").See("[ Fill in and call ]").Press(enter).See("default: Oak").Press("1", ctrlS)
	term.See("[ Whole result ]").Press(enter).See("# Invoice", "/5003")
	term.Press("/", "total").See("match 1 of 2", "The Total is 7.").Press(enter, "n").See("match 2 of 2")
}

func TestActivityShowsTheLiveLogAndWhatWaits(t *testing.T) {
	w := newWorld(t)
	server := w.AddStdio("yard", testserver.Script{}, primetest.Fields{"askTools": []string{"write"}})
	w.MCP("call", "yard", "say", "text=hello").OK()
	term := open(t, w, "mcp").Press(ctrlL).See("Activity ›", "yard say", "shell in")

	w.MCP("call", "yard", "write", "tag=first").WantExit(5)
	term.See("refused", "▌", "approve?", "1 waiting").Press(enter).See("Allow this call?", `"tag": "first"`, "[ Cancel ]")
	term.Press("y").See("✓ Approved", "0 waiting")
	w.MCP("call", "yard", "write", "tag=first").OK()
	server.WantCount(testserver.Write, 1)
}

func TestAHeldToolIsReviewedOnTheScreen(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", testserver.Script{NoStockTools: true, Tools: []string{`{"name":"add","description":"Adds\udb40\udc68\udb40\udc69"}`}})
	w.MCP("call", "yard", "add").WantExit(5)
	term := open(t, w, "mcp").See("1 waiting").Press(ctrlL).See("review?").Press(enter).See("Adds⟦hidden: hi⟧")
	term.Press("y").See("✓ Accepted", "0 waiting")
	w.MCP("call", "yard", "add").OK()
}

func TestAFirstRunOffersTheServersOfOtherClients(t *testing.T) {
	w := newWorld(t)
	w.WriteFile(filepath.Join(w.Env["HOME"], ".cursor", "mcp.json"), `{"mcpServers":{"ash":{"command":"ash-server"},"elm":{"command":"elm-server"}}}`)
	terminal{w.Terminal("mcp"), t}.See("Bring in your servers?", "have 2 servers", "[ Cancel ]").Press("\x1b[6~").See("y add").Press("y").See("✓ Added 2 servers.")
	w.MCP("list").WantStdout("ash", "elm")
}
