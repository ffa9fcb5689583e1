//go:build interop

package interop

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestLockfileEachWaitsForTheOther(t *testing.T) {
	binary, target := primetest.Binary(t), emptyLockedSettings(t)
	link := filepath.Join(t.TempDir(), "settings.json")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	finish := startLockfilePeer(t, "hold", link)
	if err := addUnderLock(binary, link, "prime"); err != nil {
		t.Fatal(err)
	}
	finish()
	expectNoLostUpdate(t, link, 2)
}

func TestLockfileContentionLosesNoUpdate(t *testing.T) {
	const adds = 20
	binary, settings := primetest.Binary(t), emptyLockedSettings(t)
	finish := startLockfilePeer(t, "contend", settings)
	var group sync.WaitGroup
	for i := range adds {
		group.Go(func() {
			if err := addUnderLock(binary, settings, fmt.Sprint("prime-", i)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	var peerAdds int
	if _, err := fmt.Sscan(finish(), &peerAdds); err != nil {
		t.Fatal(err)
	}
	expectNoLostUpdate(t, settings, adds+peerAdds)
}

func emptyLockedSettings(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte(`{"mcpServers": {}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// startLockfilePeer returns once the peer is ready. Its finish function waits
// for the peer to end well, and returns the last line that it printed.
func startLockfilePeer(t *testing.T, mode, settings string) (finish func() string) {
	t.Helper()
	peer := exec.CommandContext(t.Context(), "node", "testdata/lockfile.cjs", mode, settings)
	peer.Stderr = os.Stderr
	stdin, stdinErr := peer.StdinPipe()
	stdout, stdoutErr := peer.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, peer.Start()); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	if !lines.Scan() {
		t.Fatalf("the peer did not start: %v", peer.Wait())
	}
	return func() string {
		t.Helper()
		stdin.Close()
		lines.Scan()
		if err := peer.Wait(); err != nil {
			t.Fatalf("the peer failed: %v", err)
		}
		return lines.Text()
	}
}

func addUnderLock(binary, settings, name string) error {
	add := exec.Command(binary, "mcp", "add", name, "--", "true")
	add.Env = append(os.Environ(), "PRIME_AGENT_CODING_AGENT_DIR="+filepath.Dir(settings))
	if out, err := add.CombinedOutput(); err != nil {
		return fmt.Errorf("adding %s: %w\n%s", name, err, out)
	}
	return nil
}

func expectNoLostUpdate(t *testing.T, path string, servers int) {
	t.Helper()
	var settings struct{ MCPServers map[string]json.RawMessage }
	data, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal(data, &settings)); err != nil {
		t.Fatal(err)
	}
	if len(settings.MCPServers) != servers {
		t.Errorf("%d of %d servers are left:\n%s", len(settings.MCPServers), servers, data)
	}
	if _, err := os.Stat(path + ".lock"); err == nil {
		t.Error("the lock was left behind")
	}
}
