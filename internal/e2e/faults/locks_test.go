package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// startStalledAdd returns an add that holds the settings' lock. The settings are
// a symlink, and the add waits for the lock beside its target until proceed is called.
func startStalledAdd(t *testing.T) (w *primetest.World, add *primetest.Process, proceed func()) {
	w = primetest.New(t)
	target := w.WriteFile("dotfiles/settings.json", "{}")
	primetest.Check(t, os.MkdirAll(w.AgentDir, 0o700))
	primetest.Check(t, os.Symlink(target, w.SettingsPath()))
	primetest.Check(t, os.Mkdir(target+".lock", 0o755))
	add = w.Start("mcp", "add", "first", "--url", unusedURL)
	awaitNotice(t, add, "waiting for another program")
	return w, add, func() { primetest.Check(t, os.Remove(target+".lock")) }
}

func awaitNotice(t *testing.T, p *primetest.Process, notice string) {
	t.Helper()
	primetest.Eventually(t, "the notice "+notice, func() bool { return strings.Contains(p.Stderr(), notice) })
}

func TestSuspendedWriterKeepsItsLockAndIsNamed(t *testing.T) {
	t.Parallel()
	w, first, proceed := startStalledAdd(t)
	first.Signal(syscall.SIGSTOP)
	proceed()
	primetest.Check(t, os.Chtimes(w.SettingsPath()+".lock", time.Time{}, time.Now().Add(-time.Hour)))

	second := w.Start("mcp", "add", "second", "--url", unusedURL)
	awaitNotice(t, second, fmt.Sprintf("prime (process %d)", first.PID))
	first.Signal(syscall.SIGCONT)
	first.Wait().OK()
	second.Wait().OK()
	primetest.WantContains(t, w.ReadFile(w.SettingsPath()), `"first"`, `"second"`)
}

func TestWriterThatLostItsLockSaysSoAndWritesNothing(t *testing.T) {
	t.Parallel()
	w, add, proceed := startStalledAdd(t)
	primetest.Check(t, os.Remove(w.SettingsPath()+".lock")) // as Prime Agent does to a suspended holder
	proceed()
	add.Wait().WantExit(primetest.ExitFailed).WantStderr("took over the lock")
	primetest.WantEqual(t, "settings", w.ReadFile(w.SettingsPath()), "{}")
}

func TestKilledWriterCostsNoWait(t *testing.T) {
	t.Parallel()
	w, victim, proceed := startStalledAdd(t)
	victim.Kill()
	proceed()
	// The lock would not go stale for an hour.
	primetest.Check(t, os.Chtimes(w.SettingsPath()+".lock", time.Time{}, time.Now().Add(time.Hour)))
	w.MCP("add", "next", "--url", unusedURL).OK().WantNowhere("waiting")
	left, _ := filepath.Glob(filepath.Join(w.AgentDir, "*settings.json?*"))
	primetest.WantEqual(t, "files beside the settings", fmt.Sprint(left), "[]")
}
