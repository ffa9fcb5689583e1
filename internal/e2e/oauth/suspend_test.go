package oauth

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// longStop outlasts the time that a refresh has, and the age at which a lock is stale.
const longStop = 33 * time.Second

// refreshing starts a call, and returns once the provider has spent its refresh
// token. The provider replies when release is called.
func refreshing(t *testing.T) (s *story, call *process, release func()) {
	s = signedIn(t, idp.Config{})
	s.expireStored()
	arrived, release := s.holdRefresh()
	call = s.spawn(callArgs()...)
	primetest.Receive(t, "the refresh", arrived)
	return s, call, release
}

func awaitStopped(t *testing.T, pid int) {
	t.Helper()
	primetest.Eventually(t, "the process to stop", func() bool {
		state, _ := exec.Command("ps", "-o", "state=", "-p", fmt.Sprint(pid)).Output()
		return strings.Contains(string(state), "T")
	})
}

func (p *process) awaitStderr(text string) {
	p.t.Helper()
	primetest.Eventually(p.t, "stderr to say "+text, func() bool { return strings.Contains(p.Stderr(), text) })
}

func TestPrimeAgentCannotLockDuringOurRefresh(t *testing.T) {
	t.Parallel()
	s, call, release := refreshing(t)
	if err := os.Mkdir(s.path("auth.json.lock"), 0o755); !os.IsExist(err) {
		t.Fatalf("Prime Agent could have spent the token too: %v", err)
	}
	release()
	call.wait().succeeds()
	primetest.Check(t, os.Mkdir(s.path("auth.json.lock"), 0o755))
	s.call().succeeds() // A good token needs no lock.
	s.expectRefreshes(1)
}

func TestCtrlZWaitsForARefresh(t *testing.T) {
	t.Parallel()
	s, call, release := refreshing(t)
	call.SignalGroup(syscall.SIGTSTP)
	release()
	awaitStopped(t, call.PID)

	s.call().succeeds()
	s.expectRefreshes(1)
	call.SignalGroup(syscall.SIGCONT)
	call.wait().succeeds()
}

func TestHostStoppedDuringARefreshSavesTheReply(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	s, call, release := refreshing(t)
	call.Signal(syscall.SIGSTOP)
	awaitStopped(t, call.PID)
	stop := time.After(longStop)
	release()

	s.spawn(callArgs()...).awaitStderr(fmt.Sprintf("waiting for prime (process %d)", call.PID))
	<-stop
	call.Signal(syscall.SIGCONT)
	call.wait()
	s.call().succeeds()
	s.expectRefreshes(1)
	s.staysSignedIn()
}

func TestPluginStoppedDuringARefreshStillDeliversTheReply(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	s, call, release := refreshing(t)
	plugin := 0
	for _, running := range s.world.Processes() {
		if running.ParentPID == call.PID && strings.Contains(running.Command, "__plugin oauth") {
			plugin = running.PID
		}
	}
	if plugin == 0 {
		t.Fatal("the oauth plugin is not running")
	}
	primetest.Check(t, syscall.Kill(plugin, syscall.SIGSTOP))
	awaitStopped(t, plugin)
	release()

	call.wait().succeeds()
	s.expectRefreshes(1)
	s.staysSignedIn()
}

func TestTokenIsKeptUntilItCanBeSaved(t *testing.T) {
	t.Parallel()
	s, call, release := refreshing(t)
	s.blockAuthLock()
	release()
	call.awaitStderr("not saved yet")
	primetest.Check(t, os.Remove(s.path("auth.json.lock")))
	call.wait().succeeds()
	s.expectRefreshes(1)
	s.staysSignedIn()
}
