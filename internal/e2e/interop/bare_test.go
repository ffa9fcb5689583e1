//go:build interop

package interop

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestOfficialClientsCannotTellABareServerFromItself(t *testing.T) {
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(primetest.Root(t), ".tools", "venv", "bin", "python"))
	for interpreter, script := range map[string]string{"node": "survey.mjs", python: "survey.py"} {
		t.Run(script, func(t *testing.T) {
			w := primetest.New(t)
			server := referenceServer(t, "everything")
			w.MCP("add", "every", "--", server).OK()
			survey := func(command ...string) string {
				args := append([]string{interopPath(t, "testdata", script)}, command...)
				return w.StartCommand(w.Program(interpreter, args...)).Wait().OK().WantStdout("Ada", "survey-root", "Oslo").Stdout
			}
			primetest.WantEqual(t, "what the client sees", survey(primetest.Binary(t), "mcp", "serve", "every", "--bare"), survey(server))
		})
	}
}
