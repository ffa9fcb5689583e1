//go:build interop

package interop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func interopPath(t *testing.T, elem ...string) string {
	return filepath.Join(append([]string{primetest.Root(t), "internal", "e2e", "interop"}, elem...)...)
}

func TestOfficialClientsUseServe(t *testing.T) {
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(primetest.Root(t), ".tools", "venv", "bin", "python"))
	typeScriptClient, pythonClient := interopPath(t, "testdata", "serve-client.mjs"), interopPath(t, "testdata", "serve_client.py")
	clients := map[string][]string{
		"TypeScript 1":        {"node", typeScriptClient, "1.x"},
		"TypeScript 2 legacy": {"node", typeScriptClient, "legacy"},
		"TypeScript 2 modern": {"node", typeScriptClient, "modern"},
		"Python legacy":       {python, pythonClient, "legacy"},
		"Python modern":       {python, pythonClient, "auto"},
	}
	for name, client := range clients {
		for _, transport := range []string{"stdio", "HTTP"} {
			t.Run(name+" over "+transport, func(t *testing.T) {
				w := primetest.New(t)
				w.Env["SERVE_TOKEN"] = "planted-serve-token"
				w.MCP("add", "every", "--", referenceServer(t, "everything")).OK()
				// These clients would refuse a whole list that held this tool as it is.
				w.AddStdio("untidy", testserver.Script{NoStockTools: true, Tools: []string{`{"name":"bare","description":null,"inputSchema":{"required":null}}`}})
				tracker := testserver.New(testserver.Script{})
				provider := testidp.Start(t, tracker, testidp.Config{Clients: map[string]testidp.Client{"app": {Method: "none"}}})
				t.Cleanup(tracker.Close)
				w.SetServer("tracker", primetest.Fields{"url": provider.Endpoint, "oauth": true})
				w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:tracker":`+provider.Grant("app")+`}`)
				w.MCP("verify").OK()
				provider.ExpireAccess()

				target := primetest.Binary(t)
				if transport == "HTTP" {
					server := w.Start("mcp", "serve", "--listen", "127.0.0.1:0", "--token-env-var", "SERVE_TOKEN")
					primetest.Eventually(t, "the URL", func() bool {
						target = regexp.MustCompile(`http://\S+/mcp`).FindString(server.Stderr())
						return target != ""
					})
				}
				w.StartCommand(w.Program(client[0], client[1], client[2], target)).Wait().OK().
					WantStdout("all checked").WantNowhere(testidp.SecretPrefix)
				primetest.WantEqual(t, "the refreshes", provider.Refreshes(), 1)
			})
		}
	}
}

// trustInClaude records the answer that a user gives when Claude Code first runs in a folder.
const trustInClaude = `jq -n '{projects: {(env.PWD): {hasTrustDialogAccepted: true}}}' > ~/.claude.json`

func TestAgentsConnectFromSetup(t *testing.T) {
	agents := map[string]struct{ install, status, want string }{
		"claude-code": {trustInClaude + "; sh setup.txt", `claude mcp list`, `prime: .* Connected`},
		"codex":       {`mkdir ~/.codex; cp setup.txt ~/.codex/config.toml`, `node "$TESTDATA/codex-status.mjs"`, `"name":"prime".*"db__report"`},
		"gemini":      {`mkdir ~/.gemini; cp setup.txt ~/.gemini/settings.json`, `GEMINI_CLI_TRUST_WORKSPACE=true gemini mcp list`, `prime: .* Connected`},
	}
	transports := map[string]struct{ flags, start string }{
		"stdio": {},
		"HTTP":  {"--listen 127.0.0.1:8700 --token-env-var SERVE_TOKEN", `background 8700 prime mcp serve --listen 127.0.0.1:8700 --token-env-var SERVE_TOKEN`},
	}
	for id, agent := range agents {
		for name, transport := range transports {
			t.Run(id+" over "+name, func(t *testing.T) {
				w := primetest.New(t)
				// Codex lists the tools of db only if it passes this variable on.
				w.Env["DB_API_KEY"], w.Env["SERVE_TOKEN"] = "planted-key", "planted-serve-token"
				w.AddStdio("db", testserver.Script{}, primetest.Fields{"env": primetest.Fields{"KEY": primetest.Fields{"env": "DB_API_KEY"}}})

				output := runOffline(t, w, "prime mcp serve --setup "+id+" "+transport.flags+" > setup.txt", agent.install, transport.start, agent.status)
				if !regexp.MustCompile(agent.want).MatchString(output) {
					t.Errorf("want %s in:\n%s", agent.want, output)
				}
			})
		}
	}
}

// offlinePrelude defines "background PORT COMMAND…", which starts a server, waits
// for its port, and stops it when the script ends.
const offlinePrelude = `set -euo pipefail
ip link set lo up
trap 'jobs -p | xargs -r kill; wait' EXIT
background() {
  "${@:2}" >&2 &
  until (: </dev/tcp/127.0.0.1/"$1") 2>/dev/null; do kill -0 $!; sleep 0.1; done
}
`

// runOffline runs lines of bash in a network namespace that has only loopback, so
// that other people's programs can reach nothing outside. It returns all their output.
func runOffline(t *testing.T, w *primetest.World, lines ...string) string {
	t.Helper()
	bin := filepath.Join(w.Home, "bin")
	primetest.Check(t, os.MkdirAll(bin, 0o700))
	// npm links claude to a stub, unless it may run the package's install script.
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for name, target := range map[string]string{
		"prime":  primetest.Binary(t),
		"claude": interopPath(t, "node_modules", "@anthropic-ai", "claude-code-"+platform, "claude"),
	} {
		primetest.Check(t, os.Symlink(target, filepath.Join(bin, name)))
	}
	w.Env["PATH"] = fmt.Sprintf("%s:%s:%s:/usr/sbin", bin, interopPath(t, "node_modules", ".bin"), w.Env["PATH"])
	w.Env["TESTDATA"] = interopPath(t, "testdata")

	ctx, cancel := context.WithTimeout(t.Context(), 4*primetest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "unshare", "--map-root-user", "--net", "bash", "-c", offlinePrelude+strings.Join(lines, "\n"))
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, w.Environ(), 5*time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}
