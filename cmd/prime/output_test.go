package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddHTTP("db", testserver.Script{})
	w.WriteFile("plain", "old")
	primetest.Check(t, os.Link(w.WriteFile("linked", "old"), filepath.Join(w.Dir, "alias")))

	for _, name := range []string{"plain", "linked", "new"} {
		// A limit on the size of files fails a write as a full disk does.
		limited := w.Program("sh", "-c", `ulimit -f 200; "$0" mcp call db big bytes=1000000 --output "$1"`, primetest.Binary(t), name)
		result := w.StartCommand(limited).Wait().WantExit(primetest.ExitFailed).WantStderr("cannot write "+name, "went to stdout")
		primetest.WantEqual(t, "bytes on stdout", len(result.Stdout), 1_000_000)
	}
	primetest.WantEqual(t, "plain", w.ReadFile("plain"), "old")
	primetest.WantEqual(t, "linked", w.ReadFile("linked"), "old")
	files, err := os.ReadDir(w.Dir)
	primetest.Check(t, err)
	primetest.WantEqual(t, "files", len(files), 3)
}

func TestOutputKeepsAFilesModeAndLinks(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddHTTP("db", testserver.Script{})
	shared := w.WriteFile("shared", "the old text")
	primetest.Check(t, os.Chmod(shared, 0o664))
	primetest.Check(t, os.Symlink("shared", filepath.Join(w.Dir, "soft")))
	primetest.Check(t, os.Link(w.WriteFile("twin", "the old text"), filepath.Join(w.Dir, "hard")))

	w.MCP("call", "db", "say", "text=new", "--output", "soft").OK()
	w.MCP("call", "db", "say", "text=new", "--output", "hard").OK()
	primetest.WantEqual(t, "the symbolic link's target", w.ReadFile("shared"), "new")
	primetest.WantEqual(t, "the hard link's twin", w.ReadFile("twin"), "new")
	info, err := os.Stat(shared)
	primetest.Check(t, err)
	primetest.WantEqual(t, "mode", info.Mode().Perm(), 0o664)
}
