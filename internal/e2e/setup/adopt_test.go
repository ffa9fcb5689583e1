package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// A clientsFile has one server, db, at path. Its text takes the server's command line and key.
type clientsFile struct{ id, file, path, text string }

const commonEntry = `{"command": %[1]s, "args": %[2]s, "env": {"API_KEY": %[3]q}, "mine": true}`

func clientsFiles() []clientsFile {
	common := "// mine\r\n{\"mcpServers\": {\r\n\t\"db\": " + commonEntry + ",\r\n}}"
	config := filepath.Dir(vsCodeDir())
	return []clientsFile{
		{"claude-code", ".claude.json", "mcpServers.db", `{"numStartups":1,"mcpServers":{"db":` + commonEntry + `}}`},
		{"claude-desktop", config + "/Claude/claude_desktop_config.json", "mcpServers.db", "\ufeff" + common},
		{"cursor", ".cursor/mcp.json", "mcpServers.db", common},
		{"vscode", config + "/Code/User/mcp.json", "servers.db", `{"servers": {"db": ` + commonEntry + `}}`},
		{"codex", ".codex/config.toml", "mcp_servers.db", "# mine\n[mcp_servers.db]\ncommand = %[1]s\nargs = %[2]s\nmine = true\n\n[mcp_servers.db.env]\nAPI_KEY = %[3]q\n"},
		{"gemini", ".gemini/settings.json", "mcpServers.db", common},
		{"windsurf", ".config/devin/mcp_config.json", "mcpServers.db", common},
		{"copilot", ".copilot/mcp-config.json", "mcpServers.db", common},
		{"opencode", ".config/opencode/opencode.json", "mcp.servers.db", `{"mcp": {"servers": {"db": {"type": "local", "command": %[4]s, "environment": {"API_KEY": %[3]q}, "mine": true}}}}`},
		{"zed", ".config/zed/settings.json", "context_servers.db", `{"context_servers": {"db": ` + commonEntry + `}}`},
		{"kiro", ".kiro/settings/mcp.json", "powers.mcpServers.db", `{"powers": {"mcpServers": {"db": ` + commonEntry + `}}}`},
		{"cline", ".cline/data/settings/cline_mcp_settings.json", "mcpServers.db", common},
		{"goose", ".config/goose/config.yaml", "extensions.db", "extensions:\n  db:\n    type: stdio\n    cmd: %[1]s\n    args: %[2]s\n    envs:\n      API_KEY: %[3]s # mine\n    mine: true\n"},
	}
}

func (c clientsFile) key() string { return "planted-key-of-" + c.id }

func (c clientsFile) in(w *primetest.World) string { return filepath.Join(w.Home, c.file) }

func (c clientsFile) write(w *primetest.World, command []string) (text string) {
	text = fmt.Sprintf(c.text+"%.0[4]s", quoted(command[0]), quoted(command[1:]), c.key(), quoted(command))
	w.WriteFile(c.in(w), text)
	return text
}

func (c clientsFile) entry(t *testing.T, w *primetest.World) gjson.Result {
	t.Helper()
	file, err := clientfile.Read(c.in(w))
	primetest.Check(t, err)
	root, err := clientfile.FormatOf(c.file).Parse(file.Text)
	primetest.Check(t, err)
	return root.Get(c.path)
}

func fileOf(id string) clientsFile {
	all := clientsFiles()
	return all[slices.IndexFunc(all, func(c clientsFile) bool { return c.id == id })]
}

func quoted(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// reportThrough starts an entry as its client would, and asks the server how it was started.
func reportThrough(t *testing.T, w *primetest.World, entry gjson.Result) (report testserver.Report) {
	t.Helper()
	var words []string
	for _, field := range []string{"command", "cmd", "args"} {
		for _, word := range entry.Get(field).Array() {
			words = append(words, word.Str)
		}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: w.Program(words[0], words[1:]...)}, nil)
	primetest.Check(t, err)
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "report"})
	primetest.Check(t, err)
	primetest.Decode(t, []byte(quoted(result.StructuredContent)), &report)
	return report
}

func quietServer(w *primetest.World) []string {
	return w.Stdio(testserver.Script{Journal: os.DevNull}).Command
}

func TestEachClientKeepsItsOwnServerAndGetsItsBytesBack(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, before, adopted := quietServer(w), map[string]string{}, map[string]string{}
	for _, c := range clientsFiles() {
		before[c.id] = c.write(w, command)
	}
	w.MCP("adopt").OK().WantStdout("db (db-cursor in prime)").WantStderr("Nothing was changed", "--yes").WantNowhere("planted-")
	// One goes first, so that the others meet its name in prime.
	w.MCP("adopt", "goose", "--yes").OK().WantStdout("Adopted 1 server")
	w.MCP("adopt", "--yes").OK().WantStdout("Adopted 12 servers").WantNowhere("planted-")
	for _, c := range clientsFiles() {
		adopted[c.id] = w.ReadFile(c.in(w))
		primetest.WantNone(t, adopted[c.id]+w.ReadFile(w.SettingsPath()), "planted-")
		primetest.WantEqual(t, c.id+"'s own field", c.entry(t, w).Get("mine").Bool(), true)
		primetest.WantEqual(t, c.id+"'s key", reportThrough(t, w, c.entry(t, w)).Env["API_KEY"], c.key())
	}
	journal := filepath.Join(w.AgentDir, "mcp-host", "adopted.json")
	info, err := os.Stat(journal)
	primetest.Check(t, err)
	primetest.WantEqual(t, "the mode of the undo data", info.Mode(), 0o600)

	settings := w.ReadFile(w.SettingsPath())
	w.MCP("adopt", "--yes").OK().WantStderr("No client's file was changed")
	w.MCP("import", "--yes").OK().WantStderr("Nothing to import")
	for _, c := range clientsFiles() {
		primetest.WantEqual(t, c.id+" after a second run", w.ReadFile(c.in(w)), adopted[c.id])
	}

	w.MCP("adopt", "--undo", "--yes").OK().WantStdout("Restored 13 servers").WantNowhere("planted-")
	for _, c := range clientsFiles() {
		primetest.WantEqual(t, c.id+" after the undo", w.ReadFile(c.in(w)), before[c.id])
	}
	w.MCP("adopt", "--undo").OK().WantStderr("Nothing to restore")
	w.MCP("adopt", "--yes", "--json").OK().WantStdout(`"changed"`).WantNowhere("planted-")
	primetest.WantEqual(t, "the settings after adopting again", w.ReadFile(w.SettingsPath()), settings)
}

func TestUndoKeepsEveryEditMadeSince(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, claude, codex, cursor := quietServer(w), fileOf("claude-code"), fileOf("codex"), fileOf("cursor")
	claude.write(w, command)
	cursor.write(w, command)
	toml := codex.write(w, command)
	w.MCP("adopt", "--yes").OK()

	const later = "\n[mcp_servers.later] # by hand\nurl = 'https://a.test'\n"
	w.WriteFile(codex.in(w), "model = 'm'\n"+w.ReadFile(codex.in(w))+later)
	// Claude Code lays its whole file out anew.
	rewritten := strings.NewReplacer(`"numStartups":1`, `"numStartups":2`, `"PRIME_AGENT`, `"LEVEL":"debug","PRIME_AGENT`).Replace(w.ReadFile(claude.in(w)))
	w.WriteFile(claude.in(w), gjson.Get(rewritten, "@pretty").Raw)
	replaced := strings.Replace(w.ReadFile(cursor.in(w)), "--bare", "--search", 1)
	w.WriteFile(cursor.in(w), replaced)

	w.MCP("adopt", "--undo", "--yes").OK().WantStdout("Restored 2 servers", "its command has been changed since", "adopted.json")
	primetest.WantEqual(t, "Codex's file", w.ReadFile(codex.in(w)), "model = 'm'\n"+toml+later)
	primetest.WantEqual(t, "Cursor's file", w.ReadFile(cursor.in(w)), replaced)
	primetest.WantContains(t, w.ReadFile(claude.in(w)), `"numStartups": 2`)
	want := fmt.Sprintf(`{"command": %s, "args": %s, "env": {"API_KEY": %q, "LEVEL": "debug"}, "mine": true}`, quoted(command[0]), quoted(command[1:]), claude.key())
	if got := claude.entry(t, w).Raw; !clientfile.Equal([]byte(got), []byte(want)) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestWhatCannotBeAdoptedIsLeftWithTheReason(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, before := quietServer(w), map[string]string{}
	for _, id := range []string{"cursor", "zed", "codex"} {
		before[id] = fileOf(id).write(w, command)
	}
	primetest.Check(t, os.Chmod(fileOf("cursor").in(w), 0o444))
	before["kiro"] = fileOf("kiro").write(w, []string{"no-such-program", "x"})
	before["gemini"], before["copilot"] = `{"mcpServers": {"db": planted-}}`, `{"mcpServers": {"off": {"command": "x", "disabled": true}}}`
	w.WriteFile(fileOf("gemini").in(w), before["gemini"])
	w.WriteFile(fileOf("copilot").in(w), before["copilot"])

	term := w.Terminal("mcp", "adopt").Expect("it is read-only", "line 1, column 23", "it is switched off", "Adopt 3 servers?")
	before["zed"] += "\n// edited after the preview"
	w.WriteFile(fileOf("zed").in(w), before["zed"])
	term.Press("y", primetest.Enter).WantExit(primetest.ExitFailed)
	primetest.WantContains(t, term.Transcript(), "no-such-program", "Adopted 1 server", "changed after the preview")
	for id, text := range before {
		primetest.WantEqual(t, "whether "+id+" is as it was", w.ReadFile(fileOf(id).in(w)) == text, id != "codex")
	}
}

func TestAProjectsServerHidesNoOtherClients(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, cursor, claude := quietServer(w), fileOf("cursor"), fileOf("claude-code")
	claude.text = `{"projects": {` + quoted(w.Dir) + `: {"mcpServers": {"db": ` + commonEntry + `}}}}`
	claude.path = "projects.*.mcpServers.db"
	claude.write(w, command)
	cursor.write(w, command)
	for _, order := range [][]string{{"claude-code"}, {"cursor"}} {
		w.MCP(append(append([]string{"adopt"}, order...), "--yes")...).OK().WantStdout("Adopted 1 server")
	}
	for _, c := range []clientsFile{claude, cursor} {
		primetest.WantEqual(t, c.id+"'s key", reportThrough(t, w, c.entry(t, w)).Env["API_KEY"], c.key())
	}
}

func TestAKillLosesNoEntryAndNoKey(t *testing.T) {
	t.Parallel()
	// Each file marks a stage. Adopt is killed as soon as that file appears or changes.
	for _, stage := range []string{"mcp-host/adopted.json.lock", "settings.json", "mcp-host/adopted.json", "../../.cursor/mcp.json", "../../.codex/config.toml"} {
		for _, undoing := range []bool{false, true} {
			if undoing && !strings.HasPrefix(stage, "..") {
				continue
			}
			t.Run(fmt.Sprint(filepath.Base(stage), " undoing=", undoing), func(t *testing.T) {
				t.Parallel()
				w := primetest.New(t)
				command, files, before := quietServer(w), []clientsFile{fileOf("cursor"), fileOf("codex"), fileOf("goose")}, map[string]string{}
				for _, c := range files {
					before[c.id] = c.write(w, command)
				}
				args := []string{"mcp", "adopt", "--yes"}
				if undoing {
					w.Run(args...).OK()
					args = append(args, "--undo")
				}
				killAtChange(w, filepath.Join(w.AgentDir, stage), args)

				for _, c := range files {
					primetest.WantEqual(t, c.id+"'s key is in reach", w.ReadFile(c.in(w)) == before[c.id] || reportThrough(t, w, c.entry(t, w)).Env["API_KEY"] == c.key(), true)
				}
				w.MCP("adopt", "--undo", "--yes").OK()
				for _, c := range files {
					primetest.WantEqual(t, c.id+" after the undo", w.ReadFile(c.in(w)), before[c.id])
				}
				w.MCP("adopt", "--yes").OK().WantStdout("Adopted 3 servers")
			})
		}
	}
}

func killAtChange(w *primetest.World, path string, args []string) {
	before, _ := os.Stat(path)
	process := w.Start(args...)
	for process.Running() {
		if now, err := os.Stat(path); err == nil && (before == nil || !os.SameFile(before, now)) {
			break
		}
		time.Sleep(100 * time.Microsecond)
	}
	process.Kill()
}

func TestSetupWritesEachClientsFileOnce(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command := quietServer(w)
	w.AddStdio("own", testserver.Script{})
	for _, c := range clientsFiles() {
		c.write(w, command)
		db := c.entry(t, w).Raw
		w.MCP("serve", "own", "--bare", "--setup", c.id, "--write").OK().WantStderr("Wrote")
		written := w.ReadFile(c.in(w))
		w.MCP("serve", "own", "--bare", "--setup", c.id, "--write").OK().WantStderr("already")
		primetest.WantEqual(t, c.id+" after a second run", w.ReadFile(c.in(w)), written)
		primetest.WantEqual(t, c.id+"'s other entry", c.entry(t, w).Raw, db)
		c.path = strings.TrimPrefix(strings.Replace(c.path, ".db", ".own", 1), "powers.")
		primetest.WantEqual(t, c.id+" reaches the server", reportThrough(t, w, c.entry(t, w)).PID != 0, true)
	}

	cursor := fileOf("cursor").in(w)
	primetest.Check(t, os.RemoveAll(filepath.Dir(cursor)))
	w.Terminal("mcp", "serve", "--setup", "cursor", "--write").Expect(`"prime"`).Answer("Write this", "y").WantExit(0)
	primetest.WantContains(t, w.ReadFile(cursor), `"prime"`)
	const theirs = `{"mcpServers": {"prime": {"command": "factorise"}}}`
	w.WriteFile(cursor, theirs)
	w.MCP("serve", "--setup", "cursor", "--write").WantExit(primetest.ExitFailed).WantStderr("another server has that name")
	primetest.WantEqual(t, "the file", w.ReadFile(cursor), theirs)
}

func TestTheOpenProjectIsTheCallers(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, project := quietServer(w), w.Dir
	w.WriteFile(filepath.Join(w.Home, ".cursor/mcp.json"), fmt.Sprintf(`{"mcpServers": {"db": {"command": %q, "args": %s, "env": {"ROOT": "${workspaceFolder}"}}}}`, command[0], quoted(command[1:])))
	w.WriteFile(".git/HEAD", "")
	inside := filepath.Dir(w.WriteFile("src/main.go", ""))
	w.Dir = w.Home
	w.MCP("import", "--yes").OK()
	w.Dir = inside
	report := w.Report("db")
	primetest.WantEqual(t, "the root", filepath.Join(report.Cwd, report.Env["ROOT"]), project)
}

func TestKeysLeaveHeadersAndArgumentsAndVariablesStillArrive(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["REGION"] = "north"
	command, web, codex := quietServer(w), w.HTTP(testserver.Script{}), fileOf("codex")
	before := fmt.Sprintf("[mcp_servers.web]\nurl = %q\nhttp_headers = {Authorization = 'Bearer planted-token'}\ndisabled_tools = ['write']\n\n"+
		"[mcp_servers.db]\ncommand = %q\nargs = %s\nenv_vars = ['REGION']\n", web.URL, command[0], quoted(append(command[1:], "--", "--password", "planted-password")))
	w.WriteFile(codex.in(w), before)
	w.MCP("import", "--yes").OK() // It leaves the keys behind.
	for range 2 {
		w.MCP("adopt", "--yes").OK().WantStdout("Adopted 2 servers").WantNowhere("planted-", "in prime)")
		primetest.WantNone(t, w.ReadFile(codex.in(w))+w.ReadFile(w.SettingsPath()), "planted-")
		primetest.WantContains(t, w.ReadFile(codex.in(w)), "disabled_tools = ['write']", "env_vars = ['REGION']")
		primetest.WantEqual(t, "the header", w.Report("web").Headers["Authorization"], "Bearer planted-token")
		primetest.WantContains(t, quoted(reportThrough(t, w, codex.entry(t, w))), "planted-password", `"REGION":"north"`)
		w.MCP("adopt", "--undo", "--yes").OK()
		primetest.WantEqual(t, "the file", w.ReadFile(codex.in(w)), before)
	}
}
