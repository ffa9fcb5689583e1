//go:build interop

package compat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	// releasedCommit is release 0.1.0.
	releasedCommit = "42b07c8"
	module         = "github.com/prime-mcp/prime"
	apidiff        = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"
)

// A release is the source of an earlier prime, and the binary built from it.
type release struct{ source, prime string }

// tool runs a build tool in the developer's own environment, with no time limit.
func tool(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s in %s: %v\n%s%s", strings.Join(command, " "), dir, err, output, &stderr)
	}
	return string(output)
}

func build(t *testing.T, dir, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), filepath.Base(filepath.Join(dir, pkg)))
	tool(t, dir, "go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", program, pkg)
	return program
}

func TestRelease010(t *testing.T) {
	root := primetest.Root(t)
	if exec.Command("git", "-C", root, "cat-file", "-e", releasedCommit+"^{commit}").Run() != nil {
		t.Skipf("this clone's history lacks commit %s", releasedCommit)
	}
	old := release{source: t.TempDir()}
	archive := filepath.Join(t.TempDir(), "source.tar")
	tool(t, root, "git", "archive", "--output", archive, releasedCommit)
	tool(t, old.source, "tar", "-xf", archive)
	old.prime = build(t, old.source, "./cmd/prime")

	t.Run("its plugins work", old.testPlugins)
	t.Run("it runs our plugins", old.testRunsOurPlugins)
	t.Run("its Python module works", old.testPython)
	t.Run("its Go programs compile and work", old.testGoPrograms)
	t.Run("it shares our directory", old.testSharedDirectory)
	t.Run("its API is kept", old.testAPI)
}

func (r release) mcp(w *primetest.World, args ...string) primetest.Result {
	return w.StartCommand(w.Program(r.prime, append([]string{"mcp"}, args...)...)).Wait()
}

// usePlugins installs the sample transport and the example auth plugin, and
// calls the server "db" through both.
func usePlugins(w *primetest.World, mcp func(...string) primetest.Result, transport, auth string) {
	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer sample-token"}}})
	mcp("plugin", "install", transport).OK()
	mcp("plugin", "install", auth).OK()
	mcp("add", "db", "--transport", "relay", "--option", "url="+server.URL,
		"--auth", "command", "--auth-option", `command:=["echo","sample-token"]`).OK()
	mcp("call", "db", "echo", "id:=9007199254740993").OK().WantStdout("9007199254740993")
	mcp("resources", "db").OK()
	mcp("prompts", "db").OK()
	mcp("verify", "db").OK()
}

// buildSample builds one of the sample programs against the release.
func (r release) buildSample(t *testing.T, name string) string {
	dir := filepath.Join(r.source, "internal", "samples", name)
	if _, err := os.Stat(dir); err != nil {
		primetest.Check(t, os.CopyFS(dir, os.DirFS(name)))
	}
	return build(t, dir, ".")
}

func (r release) testPlugins(t *testing.T) {
	w := primetest.New(t)
	transport := r.buildSample(t, "relay")
	usePlugins(w, w.MCP, transport, build(t, filepath.Join(r.source, "sdk/examples/command"), "."))
	w.MCP("plugin", "check", transport).OK()

	for _, command := range []string{"info", "skills"} {
		wantRebuild(t, w.MCP(command, "db"))
	}
	url := w.HTTP(testserver.Script{}).URL
	for field, value := range map[string]any{"roots": []string{w.Dir}, "tls": primetest.Fields{"serverName": "db.invalid"}} {
		w.SetServer(field, primetest.Fields{"type": "relay", "options": primetest.Fields{"url": url}, field: value})
		wantRebuild(t, w.MCP("call", field, "echo"))
	}
}

func wantRebuild(t *testing.T, result primetest.Result) {
	t.Helper()
	if result.Exit == 0 {
		t.Errorf("want a failure\n%s", result)
	}
	primetest.WantContains(t, strings.ToLower(result.Stderr), "relay", "rebuild")
}

func (r release) testRunsOurPlugins(t *testing.T) {
	w := primetest.New(t)
	transport := build(t, "relay", ".")
	auth := build(t, filepath.Join(primetest.Root(t), "sdk/examples/command"), ".")
	usePlugins(w, func(args ...string) primetest.Result { return r.mcp(w, args...) }, transport, auth)
	r.mcp(w, "plugin", "check", transport).OK()
}

func (r release) testPython(t *testing.T) {
	const program = `
import asyncio
from prime_bridge import mcp

async def main() -> None:
    print(await mcp.list_connections())
    print([tool["name"] for tool in await mcp.list_tools("db")])
    print(await mcp.call_tool("db", "echo", {"id": 9007199254740993}))
    print(await mcp.search_tools("crash"))
    try:
        await mcp.call_tool("absent", "echo", {})
    except KeyError:
        print("no such server")

asyncio.run(main())
`
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	w.Env["PYTHONPATH"] = filepath.Join(r.source, "sdk/python/src")
	w.Env["PRIME_MCP_BIN"] = primetest.Binary(t)
	w.StartCommand(w.Program("python3", "-c", program)).Wait().OK().
		WantStdout("'db'", "'echo'", "9007199254740993", "'connectionId': 'db'", "no such server")
}

func (r release) testGoPrograms(t *testing.T) {
	w := primetest.New(t)
	url := w.HTTP(testserver.Script{}).URL
	for _, program := range []string{r.buildSample(t, "embedder"), build(t, "embedder", ".")} {
		result := w.StartCommand(w.Program(program, t.TempDir(), url)).Wait().OK()
		primetest.WantEqual(t, "output", result.Stdout, "{\"id\":9007199254740993}\nconnected\nnot found\n")
	}

	// The release's own example, with today's sdk in place of its own.
	example := t.TempDir()
	primetest.Check(t, os.CopyFS(example, os.DirFS(filepath.Join(r.source, "sdk/examples/command"))))
	tool(t, example, "go", "mod", "edit", "-replace", module+"="+primetest.Root(t))
	tool(t, example, "go", "build", "-buildvcs=false", "-trimpath", "-mod=mod", "-o", "command")
	w.MCP("plugin", "check", filepath.Join(example, "command"), "--option", `command:=["echo","sample-token"]`).OK()
}

func (r release) testSharedDirectory(t *testing.T) {
	w := primetest.New(t)
	server := testserver.New(testserver.Script{})
	provider := testidp.Start(t, server, testidp.Config{Clients: map[string]testidp.Client{"app": {Method: "none"}}})
	t.Cleanup(server.Close)
	local := w.Stdio(testserver.Script{}).Command
	w.MCP(append([]string{"add", "ours", "--"}, local...)...).OK()
	w.MCP("add", "tracker", "--url", provider.Endpoint, "--oauth").OK()
	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), fmt.Sprintf(`{"mcp:tracker": %s}`, provider.Grant("app")))
	w.RunInput("sample-token\n", "mcp", "secret", "set", "SAMPLE_TOKEN").OK()
	w.MCP(append([]string{"add", "newer", "--env-value", "LEVEL=info", "--env", "SAMPLE_TOKEN", "--root", w.Dir, "--"}, local...)...).OK()
	w.MCP("verify", "newer").OK()
	r.mcp(w, append([]string{"add", "theirs", "--"}, local...)...).OK()

	// Each in turn spends the refresh token that the other stored.
	for range 2 {
		for _, id := range []string{"ours", "theirs", "tracker"} {
			provider.ExpireAccess()
			w.MCP("verify", id).OK()
			r.mcp(w, "get", id, "--json").OK().WantStdout(`"connected"`)
			provider.ExpireAccess()
			r.mcp(w, "call", id, "say", "text=hello").OK().WantStdout("hello")
			w.WantStatus(id, "connected")
		}
	}
	r.mcp(w, "list").OK().WantStdout("ours", "theirs", "tracker")
	r.mcp(w, "remove", "theirs").OK()
	primetest.WantEqual(t, "LEVEL", w.Report("newer").Env["LEVEL"], "info")
}

func (r release) testAPI(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GOBIN", dir)
	tool(t, dir, "go", "install", apidiff)
	program, before, after := filepath.Join(dir, "apidiff"), filepath.Join(dir, "before"), filepath.Join(dir, "after")
	tool(t, r.source, program, "-m", "-w", before, module)
	tool(t, primetest.Root(t), program, "-m", "-w", after, module)
	for change := range strings.Lines(tool(t, dir, program, "-m", "-incompatible", before, after)) {
		if strings.HasPrefix(change, "- ") && !strings.Contains(change, ".Version: value changed") {
			t.Error(strings.TrimSpace(change))
		}
	}
}
