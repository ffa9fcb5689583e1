// Package primetest runs the real prime binary in a scratch world.
//
//	w := primetest.New(t)
//	server := w.AddStdio("db", testserver.Script{})
//	w.Run("mcp", "call", "db", "write", "then=drop").WantExit(8).WantStderr("unknown")
//	if n := server.Count(testserver.Write); n != 1 { ... }
//
// A [World] has its own home, agent and temporary directories and a clean
// environment, so tests that use one can run in parallel. When the test ends,
// it fails if a process started in the world is still running.
//
// The programs are built on first use, into bin/test in the repository. To test
// ones that are already built, set PRIME_TEST_BIN and PRIME_TEST_SERVER.
package primetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/prime-mcp/prime/internal/base/system"
)

// Tests may change both, and the go command needs the originals.
var (
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
)

var builds sync.Map // package → func() (string, error)

// Binary returns the path of the prime binary.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("PRIME_TEST_BIN"); path != "" {
		return path
	}
	return Build(t, "./cmd/prime")
}

// ServerBinary returns the path of the testserver program.
func ServerBinary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("PRIME_TEST_SERVER"); path != "" {
		return path
	}
	return Build(t, "./internal/testkit/testserver/cmd/testserver")
}

// Build returns the path of the program in a main package, given relative to
// the repository. It builds the program once in a test process.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	root := Root(t)
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(root, pkg) }))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatalf("building %s: %v", pkg, err)
	}
	return path
}

// Root returns the top directory of the repository.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testkit")); err == nil {
			return dir
		}
	}
	t.Fatalf("%s is not inside the repository", startDir)
	return ""
}

func build(root, pkg string) (string, error) {
	path := filepath.Join(root, "bin", "test", pkg, filepath.Base(pkg)+system.ProgramSuffix)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), visitSources(root)); err != nil {
		return "", err
	}
	// Test processes of other packages build to the same place.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir, cmd.Env = root, startEnv
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
}

// visitSources reads every source directory. The test cache notes what a test
// reads, and would otherwise replay a pass after the binary's code had changed.
func visitSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == root {
			return err
		}
		if name := entry.Name(); name == "bin" || name == "node_modules" || strings.ContainsAny(name[:1], "._") {
			return filepath.SkipDir
		}
		return nil
	})
}
