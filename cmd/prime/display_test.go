package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestTerminalShowsACard(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})

	w.Terminal("mcp", "call", "db", "echo", "n=9007199254740993").WantExit(0).
		Expect("✓ Echoed", "db", `│   "n": 9007199254740993`)
	failed := w.Terminal("mcp", "call", "db", "fail", "message=out of paper").WantExit(6).Expect("✗ Failed", "│ out of paper")
	if strings.Contains(failed.Transcript(), "prime:") {
		t.Errorf("the error is shown twice:\n%s", failed.Transcript())
	}
	w.Terminal("mcp", "call", "db", "say", "text=hi", "--json").WantExit(0).Expect("{\n  \"content\": [\n")
}

func TestProgressIsShownUntilCtrlCCancelsTheCall(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{})

	w.Terminal("mcp", "call", "db", "slow", "steps=4").
		Expect("Calling slow", "25% step 1 of 4").Press(primetest.CtrlC).WantExit(130).Expect("interrupted", "may have run")
	server.WantCount(testserver.Cancelled, 1)
}

func TestRedirectedOutputIsThePayloadAlone(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddHTTP("db", testserver.Script{})
	file, err := os.Create(filepath.Join(w.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	cmd := w.Command("mcp", "call", "db", "barrier", "n=2")
	cmd.Stdout = file
	term := w.StartInTerminal(cmd).Expect("Calling barrier")
	server.Await(testserver.Waiting, 1)
	w.MCP("call", "db", "barrier", "n=2").OK()
	term.WantExit(0)
	if w.ReadFile("out") != "met\n" {
		t.Errorf("the file holds %q", w.ReadFile("out"))
	}
}

func TestAServersControlCodesNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const text = `"before\u001b]0;title\u0007\u001b[2J\u009b2J\u202eafter"`
	w := primetest.New(t)
	w.AddHTTP("db", testserver.Script{
		Tools: []string{`{"name":"odd","description":` + text + `,"inputSchema":{"properties":{` + text + `:{"enum":[` + text + `]}}}}`},
		Results: map[string]string{
			"resources/list": `{"resources":[{"uri":` + text + `,"name":` + text + `}]}`,
			"resources/read": `{"contents":[{"uri":"a://b","text":` + text + `}]}`,
			"prompts/list":   `{"prompts":[{"name":` + text + `,"description":` + text + `}]}`,
			"prompts/get":    `{"messages":[{"role":"user","content":{"type":"text","text":` + text + `}}]}`,
		},
	})
	for _, c := range []struct {
		exit int
		line string
	}{
		{0, "tools db"}, {0, "tools db --json"}, {0, "describe db odd"}, {0, "search odd"}, {0, "tools"},
		{0, "call db odd --help"}, {0, "call db say --trace text:=" + text},
		{0, "resources db"}, {0, "read db a://b"}, {0, "prompts db"}, {0, "prompt db any"},
		{0, "call db say text:=" + text}, {0, "call db say --format text text:=" + text},
		{0, "call db say --json text:=" + text}, {0, "call db say --output /dev/tty text:=" + text},
		{6, "call db fail message:=" + text}, {1, "call db rpc_error message:=" + text},
	} {
		raw := w.Terminal(strings.Fields("mcp " + c.line)...).WantExit(c.exit).Expect("before").Raw()
		if strings.ContainsAny(raw, "\a\u009b\u202e") || strings.Contains(raw, "\x1b]") || strings.Contains(raw, "\x1b[2J") {
			t.Errorf("%s wrote %q", c.line, raw)
		}
	}
}

func TestTablesFitTheTerminalAndHonourNoColor(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	styled := regexp.MustCompile("\x1b\\[[0-9;]*m")

	term := w.Terminal("mcp", "catalog", "--limit", "20").WantExit(0).Expect("SERVICE", "STATUS", "DESCRIPTION", "…")
	for line := range strings.Lines(term.Transcript()) {
		if ansi.StringWidth(line) > 80 {
			t.Errorf("too wide: %q", line)
		}
	}
	if !styled.MatchString(term.Raw()) {
		t.Errorf("no style in %q", term.Raw())
	}
	w.Env["NO_COLOR"] = "1"
	if raw := w.Terminal("mcp", "catalog").WantExit(0).Expect("SERVICE").Raw(); styled.MatchString(raw) {
		t.Errorf("with NO_COLOR: %q", raw)
	}
}

func TestBinaryResourceIsSavedAndNotShown(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})

	text := w.Terminal("mcp", "read", "db", "test://blob").WantExit(0).Expect("Saved resource (4 bytes) to ").Transcript()
	_, path, _ := strings.Cut(strings.TrimSpace(text), " bytes) to ")
	if got := w.ReadFile(path); got != "\x00\x01\x02\xff" {
		t.Errorf("saved %q", got)
	}
}
