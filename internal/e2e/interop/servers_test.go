//go:build interop

package interop

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestEverythingServer(t *testing.T) {
	transports := map[string]func(*testing.T, *primetest.World) []string{
		"stdio": func(t *testing.T, _ *primetest.World) []string {
			return []string{"--", referenceServer(t, "everything")}
		},
		"streamable HTTP": func(t *testing.T, w *primetest.World) []string {
			return []string{"--url", serveEverything(t, w, "streamableHttp") + "/mcp"}
		},
		"SSE by name": func(t *testing.T, w *primetest.World) []string {
			return []string{"--transport", "sse", "--url", serveEverything(t, w, "sse") + "/sse"}
		},
		"SSE by fallback": func(t *testing.T, w *primetest.World) []string {
			return []string{"--url", serveEverything(t, w, "sse") + "/sse"}
		},
	}
	for label, flags := range transports {
		t.Run(label, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			w.Run(append([]string{"mcp", "add", "every"}, flags(t, w)...)...).OK()
			call := func(args ...string) primetest.Result {
				return w.Run(append([]string{"mcp", "call", "every"}, args...)...)
			}

			w.Run("mcp", "tools", "every").OK().WantStdout("echo", "get-sum")
			w.Run("mcp", "get", "every", "--json").OK().WantStdout(`"connected"`)
			call("echo", "message=hello").OK().WantStdout("Echo: hello")
			call("get-sum", "a=2", "b=40").OK().WantStdout("42")
			call("get-structured-content", "location=Chicago").OK().WantStdout(`"temperature":`)
			call("get-tiny-image", "--json").OK().WantStdout(`"type":"image"`, `"type":"text"`)
			call("trigger-long-running-operation", "duration=0.2", "steps=2").OK().WantStdout("completed")
			call("get-sum", "--args", `{"a":"two","b":1}`).WantExit(6).WantStderr("number")
		})
	}
}

func TestEverythingServerSeesOnlyTheVariablesItIsGiven(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["MINE"], w.Env["UNRELATED_TOKEN"] = "passed-on", "held-back"
	w.Run("mcp", "add", "every", "--env", "THEIRS=MINE", "--", referenceServer(t, "everything")).OK()
	w.Run("mcp", "call", "every", "get-env").OK().WantStdout("THEIRS", "passed-on").WantNowhere("held-back", "PLUGIN_")
}

func TestEverythingServerDoesNotOutliveAKilledHost(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Run("mcp", "add", "every", "--", referenceServer(t, "everything")).OK()
	prime := w.Start("mcp", "call", "every", "trigger-long-running-operation", "duration=100")
	primetest.Eventually(t, "node to start", func() bool {
		return slices.ContainsFunc(w.Processes(), func(p primetest.Running) bool { return strings.HasPrefix(p.Command, "node ") })
	})
	prime.Signal(syscall.SIGKILL)
	w.WantNoProcesses()
}

func TestFilesystemServer(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	content := strings.Repeat("a line with ünïcode, \"quotes\" and <markup>\n", 30_000)
	source, copied := w.WriteFile("source.txt", content), filepath.Join(w.Dir, "copy.txt")
	outside := w.WriteFile(filepath.Join(w.Home, "private.txt"), "not for the server")
	w.Run("mcp", "add", "files", "--", referenceServer(t, "filesystem"), w.Dir).OK()

	w.Run("mcp", "call", "files", "write_file", "path="+copied, "content@="+source).OK()
	read := w.Run("mcp", "call", "files", "read_text_file", "path="+copied).OK()
	if w.ReadFile(copied) != content || read.Stdout != content {
		t.Error("the file changed on its way through the server")
	}
	w.Run("mcp", "call", "files", "list_directory", "path="+w.Dir).OK().WantStdout("source.txt", "copy.txt")
	w.Run("mcp", "call", "files", "read_text_file", "path="+outside).WantExit(6).WantStderr("Access denied")
}

func referenceServer(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(primetest.Root(t), "internal", "e2e", "interop", "node_modules", ".bin", "mcp-server-"+name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run npm ci in internal/e2e/interop", err)
	}
	return path
}

// serveEverything starts the server in one of its HTTP modes and returns its origin.
func serveEverything(t *testing.T, w *primetest.World, mode string) string {
	t.Helper()
	// It cannot report a port of its own choosing, so it gets one that was just free.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()

	cmd := w.Program(referenceServer(t, "everything"), mode)
	cmd.Env = append(cmd.Env, "PORT="+strconv.Itoa(address.Port))
	server := w.StartCommand(cmd)
	primetest.Eventually(t, "the server to listen", func() bool {
		if !server.Running() {
			t.Fatalf("the server exited: %s", server.Stderr())
		}
		return strings.Contains(server.Stderr(), "on port")
	})
	return "http://" + address.String()
}
