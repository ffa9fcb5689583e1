package plugins

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// run runs a build tool in the developer's own environment, where its caches and
// proxy are. It has no time limit, as a first build downloads and compiles all.
func (w world) run(dir string, command ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("%s in %s: %v\n%s%s", strings.Join(command, " "), dir, err, output, &stderr)
	}
	return string(output)
}

func (w world) exampleDir(name string) string {
	return filepath.Join(primetest.Root(w.t), "sdk", "examples", name)
}

// installExample builds an example from its own go.mod, checks it and installs it.
func (w world) installExample(name string, checkFlags ...string) {
	w.t.Helper()
	dir, program := w.exampleDir(name), filepath.Join(w.Dir, name)
	// Reading the source tells the test cache of it.
	w.ReadFile(filepath.Join(dir, "main.go"))
	if module := w.run(dir, "go", "list", "-m"); strings.HasPrefix(module, "github.com/prime-mcp/") {
		w.t.Fatalf("%s is inside our module, and could import our internal packages", module)
	}
	w.run(dir, "go", "build", "-buildvcs=false", "-mod=readonly", "-o", program)
	w.wantAllPass(program, checkFlags...)
	w.MCP("plugin", "install", program).OK()
}
