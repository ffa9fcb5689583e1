//go:build interop

package interop

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestCompletionInRealShells(t *testing.T) {
	shells := map[string]struct {
		flags []string
		load  string
	}{
		"bash": {[]string{"--norc", "--noprofile"}, `eval "$(prime completion bash)"`},
		"zsh":  {[]string{"-f"}, `bindkey -e; autoload -U compinit; compinit -u -D; eval "$(prime completion zsh)"`},
		"fish": {[]string{"--no-config"}, `prime completion fish | source`},
	}
	for name, shell := range shells {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			server := w.AddStdio("warehouse", testserver.Script{Tools: []string{
				testserver.Tool("stock:count", "A colon."), testserver.Tool("odd $(touch ran); name", "A shell's syntax."),
				`{"name":"order","inputSchema":{"properties":{"size":{"enum":["small","large"]},"buyer":{"properties":{"age":{}}}}}}`,
			}})
			unlisted := w.AddStdio("unlisted", testserver.Script{})
			w.Run("mcp", "tools", "warehouse").OK()
			w.WriteFile("results.json", "")
			complete := startShell(t, w, name, shell.flags, shell.load)

			for typed, want := range map[string]string{
				"prime mc":                              "mcp",
				"prime mcp descr":                       "describe",
				"prime mcp session sto":                 "stop",
				"prime mcp add x --bear":                "--bearer-token-env-var",
				"prime mcp call --format ht":            "html",
				"prime mcp call --format=ht":            "--format=html",
				"prime mcp tools ware":                  "warehouse",
				"prime mcp search x --connection ware":  "warehouse",
				"prime mcp login atlassia":              "atlassian",
				"prime mcp add x --service playwri":     "playwright",
				"prime mcp add x --transport stream":    "streamable-http",
				"prime mcp call warehouse barr":         "barrier",
				"prime mcp call -o x warehouse barr":    "barrier",
				"prime mcp call 'warehouse' barr":       "barrier",
				"prime mcp describe warehouse stock:c":  "stock:count",
				"prime mcp describe warehouse od":       "odd $(touch ran); name",
				"prime mcp call warehouse order si\tl":  "size=large",
				"prime mcp call warehouse order bu\ta":  "buyer.age=",
				"prime mcp call unlisted barr":          "barr",
				"prime mcp call warehouse echo -o resu": "results.json",
			} {
				if got := complete(typed); got != want {
					t.Errorf("%s<Tab> gave %q, want %q", typed, got, want)
				}
			}
			server.WantCount(testserver.Started, 1)
			unlisted.WantCount(testserver.Started, 0)
			if _, err := os.Stat(filepath.Join(w.Dir, "ran")); err == nil {
				t.Error("a tool's name was run as a command")
			}
		})
	}
}

// startShell starts an interactive shell, and returns a function that types a
// line and Tab into it, and gives the last word of the line that results.
func startShell(t *testing.T, w *primetest.World, shell string, flags []string, load string) func(typed string) string {
	keyboard, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	t.Cleanup(func() { keyboard.Close() })
	w.Env["PATH"] = filepath.Dir(primetest.Binary(t)) + string(os.PathListSeparator) + w.Env["PATH"]
	w.Env["TERM"] = "dumb" // No shell then waits for a terminal to answer its queries.
	// Without this directory, fish starts a job that reads every man page.
	w.WriteFile(filepath.Join(w.Home, ".local/share/fish/generated_completions/none"), "")
	w.WriteFile(filepath.Join(w.Home, ".cache/fish/generated_completions/none"), "")
	cmd := w.Program(shell, flags...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	w.StartCommand(cmd)
	go func() { _, _ = io.Copy(io.Discard, keyboard) }()

	// words types a line that prints its words, and waits for them.
	words := func(keys string) (lines []string) {
		w.WriteFile("words", "")
		if _, err := keyboard.WriteString(keys + " END >>words\n"); err != nil {
			t.Fatal(err)
		}
		primetest.Eventually(t, shell+" to run "+keys, func() bool {
			lines = strings.Split(w.ReadFile("words"), "\n")
			return slices.Contains(lines, "END")
		})
		return lines[:slices.Index(lines, "END")]
	}
	const printWords, lineStart, lineEnd = `printf '%s\n' `, "\x01", "\x05"
	words(load + "; " + printWords)
	return func(typed string) string {
		line := words(typed + "\t" + lineStart + printWords + lineEnd)
		return line[len(line)-1]
	}
}
