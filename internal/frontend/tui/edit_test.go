package tui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const plantedKey = "sk-live-4f9a8b7c6d5e4f3a2b1c0d9e"

func TestEditSavesOnlyWhatChanged(t *testing.T) {
	w := newWorld(t)
	w.SetServer("yard", primetest.Fields{
		"command": "serve", "args": []string{"--token", plantedKey}, "comment": "mine", "enabledTools": []string{},
		"env": primetest.Fields{"A": primetest.Fields{"env": "SOURCE", "default": "x"}, "OLD": "1"},
	})
	term := open(t, w, "mcp").Press("yard", tab).choose("Edit").See("Edit yard", "A=$SOURCE OLD=1")

	// The form cannot save a line whose secret it has hidden.
	term.Press("x", enter).See("a secret is hidden here").Press("\x7f", enter, enter)
	term.Press("\x17", "LEVEL='very loud' HOME_DIR=$HOME", enter, enter, enter, "write_*, fell", enter)
	term.Press(primetest.CtrlU, "maybe", enter).See("write yes or no").Press(primetest.CtrlU, "yes")
	w.MCP("set", "yard", "--call-timeout-ms", "5000").OK()
	term.Press(ctrlS).See("Saved yard")

	want := primetest.Fields{
		"command": "serve", "args": []any{"--token", plantedKey}, "comment": "mine", "enabledTools": []any{},
		"disabledTools": []any{"write_*", "fell"}, "readOnly": true, "callTimeoutMs": 5000.0,
		"env": map[string]any{"A": map[string]any{"env": "SOURCE", "default": "x"}, "LEVEL": "very loud", "HOME_DIR": map[string]any{"env": "HOME"}},
	}
	got := savedServers(t, w)["yard"]
	delete(got, "type")
	primetest.WantEqual(t, "difference", cmp.Diff(want, got), "")
	primetest.WantNone(t, term.Raw(), plantedKey)
}

func TestARefusedEditKeepsWhatWasTyped(t *testing.T) {
	w := newWorld(t)
	server := w.AddHTTP("yard", twoTools)
	term := open(t, w, "mcp").Press("yard", tab).choose("Edit").See("Edit yard")
	term.Press(primetest.CtrlU, "ftp://nowhere", ctrlS).See("[ Back ]").Press(enter).See("› ftp://nowhere")
	primetest.WantEqual(t, "url", savedServers(t, w)["yard"]["url"], any(server.URL))
}

func TestEditRefusesASecretInPlaceOfItsVariable(t *testing.T) {
	w := newWorld(t)
	w.AddHTTP("yard", twoTools)
	term := open(t, w, "mcp").Press("yard", tab).choose("Edit").See("Edit yard")
	term.Press(enter, "hunter2pass", ctrlS).See("takes the name of a variable")
	primetest.WantNone(t, w.ReadFile(w.SettingsPath()), "hunter2pass")
}

func TestAMissingKeyIsStoredUnseen(t *testing.T) {
	w := newWorld(t)
	guarded := testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + plantedKey}}}
	term := open(t, w, "mcp").Press(primetest.CtrlN, "yard --bearer-token-env-var YARD_TOKEN --url ", w.HTTP(guarded).URL, enter)
	term.See("Add yard?").Press(enter).See("Store a key for yard", "YARD_TOKEN").Press("wrong-key", enter)
	term.See("Try again").Press(esc, tab).choose("Replace key")
	term.Press(primetest.Paste(plantedKey + "\r")).See("•••").Press(enter).See("✓ yard is connected")

	w.MCP("call", "yard", "echo").OK()
	primetest.WantNone(t, term.Raw()+w.ReadFile(w.SettingsPath()), plantedKey, "wrong-key")
}

func TestAPastedSnippetIsAddedWithConsent(t *testing.T) {
	w := newWorld(t)
	server := w.Stdio(testserver.Script{})
	snippet := fmt.Sprintf(`{
	  // A comment, which needs its line break.
	  "mcpServers": {"yard": {"command": %q, "args": [%q, %q], "env": {"LEVEL": "info", "API_KEY": %q}}}
	}`, server.Command[0], server.Command[1], server.Command[2], plantedKey)
	term := open(t, w, "mcp")
	term.Resize(100, 40)
	term.Press(primetest.CtrlN, primetest.Paste(strings.ReplaceAll(snippet, "\n", "\r")))
	term.See("Add what you pasted?", "runs this command", "It holds secrets", "[ Cancel ]")
	server.WantCount(testserver.Started, 0)
	term.choose("Add with its secrets").See("✓ yard is connected")

	env := w.Report("yard").Env
	primetest.WantEqual(t, "variables", env["LEVEL"]+" "+env["API_KEY"], "info "+plantedKey)
	primetest.WantNone(t, term.Raw()+w.ReadFile(w.SettingsPath()), plantedKey)
}

func TestAnotherClientsCommandIsAdded(t *testing.T) {
	w := newWorld(t)
	url := w.HTTP(twoTools).URL
	term := open(t, w, "mcp").Press(primetest.CtrlN, primetest.Paste(`{"yard": `)).See("Add a server")
	term.Press("claude mcp add --transport http yard ", url, enter).See("Add what you pasted?", url)
	term.Press("y").See("✓ yard is connected, with 2 tools.")
}
