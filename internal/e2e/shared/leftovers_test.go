//go:build unix

package shared

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAServeWhoseProgramIsGoneSaysToRestartIt(t *testing.T) {
	w := newWorld(t)
	w.MCP("verify", "db").OK()
	program := w.installCopy()
	client := w.serveFrom(program)
	primetest.Check(t, os.Remove(program))
	primetest.WantContains(t, client.peek(), "removed or upgraded", "Restart")
}

func TestALegacyServerThatAsksForInputIsCalledOnce(t *testing.T) {
	w := newWorld(t)
	const result = `{"resultType":"input_required","requestState":"again","content":[]}`
	server := w.AddStdio("old", testserver.Script{Era: testserver.Legacy, Results: map[string]string{"tools/call": result}})
	w.MCP("call", "old", "write", "--timeout", "5s")
	server.WantCount("tools/call", 1)
}

func TestALockThatAKilledNpxLeftIsCleared(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	dead, live := filepath.Join(w.Home, ".npm/_npx/a/concurrency.lock"), filepath.Join(w.Home, ".npm/_npx/b/concurrency.lock")
	for _, lock := range []string{dead, live} {
		primetest.Check(t, os.MkdirAll(lock, 0o700))
	}
	npx := w.WriteScript("npx", `while [ -d `+dead+` ]; do touch -c `+live+`; sleep 0.2; done; exec "$@"`)
	w.SetServer("db", fields{"command": npx, "args": w.command, "startupTimeoutMs": 20_000})
	w.wantQuiet(1)
	_, err := os.Stat(live)
	primetest.Check(t, err)
}

func TestSavedBlocksShareOnePlaceThatIsClearedByAge(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("camera", testserver.Script{})
	shoot := func() {
		w.MCP("call", "camera", "raw", `result:={"content":[{"type":"image","mimeType":"image/png","data":"aGVsbG8="}]}`).OK().WantStderr("Saved image")
	}
	find := func(pattern string, want int) []string {
		found, _ := filepath.Glob(filepath.Join(w.TempDir, pattern))
		if len(found) != want {
			t.Fatalf("found %q, want %d", found, want)
		}
		return found
	}
	shoot()
	shoot()
	find("*", 1)
	primetest.Check(t, os.Chtimes(find("*/*", 2)[0], time.Time{}, time.Now().Add(-25*time.Hour)))
	shoot()
	find("*/*/*.png", 2)
}
