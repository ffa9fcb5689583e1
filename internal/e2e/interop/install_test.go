//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const installedCall = `
import asyncio, shutil
from prime_bridge import mcp
assert shutil.which("prime") is None
print(asyncio.run(mcp.call_tool("local", "say", {"text": "installed"})))`

// installStep runs a build tool with the developer's own environment and caches.
func installStep(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
}

func TestEveryWayToInstall(t *testing.T) {
	root, dist := primetest.Root(t), t.TempDir()
	installStep(t, root, "make", "dist", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	installStep(t, dist, "sha256sum", "--check", "SHA256SUMS")
	built := func(pattern string) string {
		paths, _ := filepath.Glob(filepath.Join(dist, pattern))
		if len(paths) != 1 {
			t.Fatalf("%s matches %q", pattern, paths)
		}
		return paths[0]
	}
	callWith := func(t *testing.T, program string, args ...string) {
		w := primetest.New(t)
		w.AddStdio("local", testserver.Script{})
		w.Env["PATH"] = t.TempDir()
		w.StartCommand(w.Program(program, args...)).Wait().OK().WantStdout("installed")
	}
	callFromPython := func(t *testing.T, requirement string) {
		dir := t.TempDir()
		installStep(t, dir, os.Getenv("PRIME_TEST_PYTHON"), "-m", "venv", dir)
		installStep(t, dir, filepath.Join(dir, "bin/pip"), "install", requirement)
		if _, err := os.Stat(filepath.Join(dir, "bin/prime")); err == nil {
			t.Error("the wheel installs a prime command")
		}
		callWith(t, filepath.Join(dir, "bin/python"), "-c", installedCall)
	}

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		installStep(t, dir, "tar", "-xzf", built("*.tar.gz"))
		callWith(t, filepath.Join(dir, "prime"), "mcp", "call", "local", "say", "text=installed")
	})
	t.Run("wheel", func(t *testing.T) { callFromPython(t, built("*.whl")) })
	t.Run("binary from git", func(t *testing.T) {
		clone, prefix := t.TempDir(), t.TempDir()
		installStep(t, clone, "git", "clone", "file://"+root, ".")
		installStep(t, clone, "make", "install", "PREFIX="+prefix)
		installStep(t, prefix, "rm", "-r", clone)
		callWith(t, filepath.Join(prefix, "bin/prime"), "mcp", "call", "local", "say", "text=installed")
	})
	t.Run("beside another prime", func(t *testing.T) {
		prefix := t.TempDir()
		const theirs = "#!/bin/sh\necho another program\n"
		w := primetest.New(t)
		path := w.WriteProgram(filepath.Join(prefix, "bin/prime"), theirs)
		out, err := exec.Command("make", "-C", root, "install", "PREFIX="+prefix).CombinedOutput()
		primetest.WantEqual(t, "refused", err != nil, true)
		primetest.WantContains(t, string(out), "make install NAME=prime-mcp")
		for range 2 { // Our own is replaced.
			installStep(t, root, "make", "install", "PREFIX="+prefix, "NAME=prime-mcp")
		}
		primetest.WantEqual(t, "the other program", w.ReadFile(path), theirs)
		w.StartCommand(w.Program(path+"-mcp", "mcp", "get", "none")).Wait().WantStderr("prime-mcp mcp list")
	})
	t.Run("wheel from git", func(t *testing.T) { callFromPython(t, "git+file://"+root+"#subdirectory=sdk/python") })
}
