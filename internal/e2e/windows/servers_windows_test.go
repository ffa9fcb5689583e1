package windows

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// withBatchFile puts server.cmd in a directory of PATH. It runs the test server as
// npm's files run theirs, and has a script for sh beside it as they do.
func withBatchFile(w *primetest.World) (path string) {
	command := w.Stdio(testserver.Script{}).Command
	dir := filepath.Join(w.Home, "Program Files (x86)")
	w.WriteFile(filepath.Join(dir, "server"), "#!/bin/sh\n")
	w.Env["PATH"] = dir + ";" + w.Env["PATH"]
	return w.WriteFile(filepath.Join(dir, "server.cmd"), fmt.Sprintf("@\"%s\" %s \"%s\" -- %%*\r\n", command[0], command[1], command[2]))
}

func TestArgumentsStayText(t *testing.T) {
	w := primetest.New(t)
	batch := withBatchFile(w)
	w.WriteFile("server.cmd", "@exit 9\r\n") // The working directory is not searched.
	args := []string{
		"a&b", "&", "x&echo>planted", "a^b", "^", "https://a.example/?q=a&r=1", "!OS!",
		"a|b", "<a>", "(a)", "two words", "", `C:\dir with space\`, `{"a":"b c"}`, "a=b,c;d", "é日本",
	}
	for name, command := range map[string][]string{
		"by PATHEXT":       {"server"},
		"by its full name": {"SERVER.CMD"},
		"by its path":      {strings.TrimSuffix(batch, ".cmd")},
		"after cmd /c":     {"cmd", "/c", "server"},
	} {
		w.SetServer("db", primetest.Fields{"type": "stdio", "command": command[0], "args": slices.Concat(command[1:], args)})
		t.Log(name)
		wantArgs(t, w.Report("db"), args)
	}
	// With no cmd.exe in between, anything passes.
	args = append(args, "%OS%", "a%20b%20c", `"&"`, `lone"quote`, "a\nb")
	command := w.Stdio(testserver.Script{}).Command
	w.SetServer("db", primetest.Fields{"type": "stdio", "command": command[0], "args": slices.Concat(command[1:], []string{"--"}, args)})
	wantArgs(t, w.Report("db"), args)

	if _, err := os.Stat(filepath.Join(w.Dir, "planted")); err == nil {
		t.Error("an argument ran as a command")
	}
}

func TestWhatCmdCannotPassOnIsRefused(t *testing.T) {
	w := primetest.New(t)
	withBatchFile(w)
	for _, arg := range []string{"%OS%", "a\nb", `"&echo>planted&"`, `lone"quote`} {
		w.SetServer("db", primetest.Fields{"type": "stdio", "command": "server", "args": []string{arg}})
		w.MCP("tools", "db").WantExit(primetest.ExitUnreachable).WantStderr("cmd.exe cannot pass on argument 1")
	}
}

func TestALineForCmd(t *testing.T) {
	w := primetest.New(t)
	withBatchFile(w)
	for _, args := range [][]string{{"/c", `set "MODE=a b"&& server`}, {"/c", "set", "MODE=a b", "&&", "server"}} {
		w.SetServer("db", primetest.Fields{"type": "stdio", "command": "cmd", "args": args})
		primetest.WantEqual(t, fmt.Sprint(args), w.Report("db").Env["MODE"], "a b")
	}
}

func TestVariablesInAnyCase(t *testing.T) {
	w := primetest.New(t)
	withBatchFile(w)
	w.Env["Path"], w.Env["Tracker_Key"], w.Env["UNRELATED"] = w.Env["PATH"], "k-123", "x"
	delete(w.Env, "PATH")
	w.SetServer("db", primetest.Fields{"type": "stdio", "command": "server", "env": primetest.Fields{"KEY": primetest.Fields{"env": "TRACKER_KEY"}}})
	w.StartSession() // A session gets the caller's variables as a list.

	env := map[string]string{}
	for name, value := range w.Report("db").Env {
		env[strings.ToUpper(name)] = value
	}
	for name, isPassed := range map[string]bool{"KEY": true, "PATH": true, "SYSTEMROOT": true, "APPDATA": true, "UNRELATED": false} {
		primetest.WantEqual(t, "whether the server has "+name, env[name] != "", isPassed)
	}
}

// npx starts the reference filesystem server, which reads only in the directory that it is given.
func TestNodeServerThroughNpx(t *testing.T) {
	w := primetest.New(t)
	server := filepath.Join(primetest.Root(t), `internal\e2e\interop\node_modules\@modelcontextprotocol\server-filesystem\dist\index.js`)
	// Wine's cmd.exe cannot run the batch file that npm itself would write here.
	w.WriteFile(`node_modules\.bin\files.cmd`, fmt.Sprintf("@node \"%s\" %%*\r\n", server))
	w.WriteFile(`node_modules\.bin\files`, "#!/bin/sh\n")
	w.WriteFile("package.json", "{}")
	note := w.WriteFile(filepath.Join(w.Home, "notes", "note.txt"), "read by Node")
	w.SetServer("files", primetest.Fields{
		"type": "stdio", "command": "npx", "args": []string{"--offline", "files", filepath.Dir(note)},
		"startupTimeoutMs": (3 * time.Minute).Milliseconds(),
	})

	call := w.Start("mcp", "call", "files", "read_text_file", "path="+note)
	for call.Running() { // Under Wine, npx may outlast Wait's patience. prime has its own limit.
		time.Sleep(50 * time.Millisecond)
	}
	call.Wait().OK().WantStdout("read by Node")
}

func TestLargeMessages(t *testing.T) {
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	w.StartSession()
	text := strings.Repeat("x", 3<<20)
	var echoed struct{ Text string }
	w.RunInput(`{"text":"`+text+`"}`, "mcp", "call", "db", "echo", "--args", "-", "--output", "big.json").OK()
	primetest.Check(t, json.Unmarshal([]byte(w.ReadFile("big.json")), &echoed))
	primetest.WantEqual(t, "the length", len(echoed.Text), len(text))
}

func TestACrashIsReported(t *testing.T) {
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	w.MCP("call", "db", "crash", "stderr=out of luck", "code:=3").WantExit(primetest.ExitUnknown).WantStderr("exit status 3", "out of luck")
}

// wantArgs checks the arguments that follow the test server's own.
func wantArgs(t *testing.T, report testserver.Report, want []string) {
	t.Helper()
	if got := report.Args[3:]; !slices.Equal(got, want) {
		t.Errorf("the server got\n%q, want\n%q", got, want)
	}
}
