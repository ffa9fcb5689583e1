package plugins

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestPythonExample(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(primetest.Root(t), ".tools", "venv", "bin", "python"))
	if _, err := os.Stat(python); err != nil {
		t.Fatalf(`%v: run "make test", or set PRIME_TEST_PYTHON to a Python with grpcio and grpcio-tools`, err)
	}
	dir := w.exampleDir("python")
	w.ReadFile(filepath.Join(dir, "keyfile.py")) // For the test cache.
	w.run(w.Dir, filepath.Join(dir, "build.sh"), python, "keyfile")
	token := w.WriteFile("token", apiKey+"\n")
	w.wantAllPass("./keyfile", "--option", "path="+token)
	w.MCP("plugin", "install", "./keyfile").OK()

	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + apiKey}}})
	w.MCP("add", "api", "--url", server.URL, "--auth", "keyfile", "--auth-option", "path="+token).OK()
	w.MCP("call", "api", "say", "text=hello").OK().WantStdout("hello")
	w.WantStatus("api", "connected")

	primetest.Check(w.t, os.Remove(token))
	w.MCP("call", "api", "echo").WantExit(4).WantStderr("cannot read the token")
}
