//go:build interop

package interop

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestPythonSDKServer(t *testing.T) {
	root := primetest.Root(t)
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(root, ".tools", "venv", "bin", "python"))
	server := filepath.Join(root, "internal", "e2e", "interop", "testdata", "pysdk_server.py")
	client := filepath.Join(root, "internal", "e2e", "interop", "testdata", "pysdk_client.py")

	for _, tc := range []struct {
		name, httpStyle, version string
		// streams is set if the server can speak during a call, and be cancelled.
		streams bool
	}{
		{name: "stdio", streams: true},
		{name: "stdio 2026", version: "2026-07-28", streams: true},
		{name: "http", httpStyle: "sse", streams: true},
		{name: "http 2025", httpStyle: "sse", version: "2025-11-25", streams: true},
		{name: "http json", httpStyle: "json"},
		{name: "http stateless 2025", httpStyle: "stateless", version: "2025-11-25"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := primetest.New(t)
			w.Env["PRIME_MCP_BIN"] = primetest.Binary(t)
			w.Env["PYTHONPATH"] = filepath.Join(root, "sdk", "python", "src")

			entry := primetest.Fields{"command": python, "args": []string{server}}
			if tc.httpStyle != "" {
				web := w.StartCommand(w.Program(python, server, tc.httpStyle))
				primetest.Eventually(t, "the server's URL", func() bool { return strings.HasSuffix(web.Stdout(), "\n") })
				entry = primetest.Fields{"url": strings.TrimSpace(web.Stdout())}
			}
			if tc.version != "" {
				entry["protocolVersion"] = tc.version
			}
			w.SetServer("py", entry)

			w.Run("mcp", "call", "py", "add", "a=9007199254740992", "b=1").OK().WantStdout("9007199254740993")
			checks := []string{client}
			if tc.streams {
				checks = append(checks, "streams")
			}
			w.StartCommand(w.Program(python, checks...)).Wait().OK().WantStdout("all checked")
		})
	}
}
