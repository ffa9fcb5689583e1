package sandbox

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/probe"
)

// A world runs prime as user, or as the tests' own user if that is nil.
type world struct {
	*primetest.World
	t            *testing.T
	user         *syscall.Credential
	prime, probe string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	if err := system.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	return &world{World: primetest.New(t), t: t, prime: primetest.Binary(t), probe: primetest.Build(t, "./internal/testkit/probe/cmd/probe")}
}

// asEachUser runs test as the tests' own user and, if that is root, as an ordinary one too.
func asEachUser(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("own user", func(t *testing.T) { test(t, newWorld(t)) })
	if os.Getuid() != 0 {
		return
	}
	t.Run("ordinary user", func(t *testing.T) {
		w := newWorld(t)
		w.user = &syscall.Credential{Uid: 65534, Gid: 65534}
		// The repository may be closed to that user.
		for _, program := range []*string{&w.prime, &w.probe} {
			*program = w.WriteProgram(filepath.Join(w.Home, "programs", filepath.Base(*program)), w.ReadFile(*program))
		}
		test(t, w)
	})
}

func (w *world) mcp(args ...string) primetest.Result {
	w.t.Helper()
	cmd := w.Program(w.prime, append([]string{"mcp"}, args...)...)
	if w.user != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: w.user}
		primetest.Check(w.t, filepath.WalkDir(filepath.Dir(w.Home), func(path string, _ fs.DirEntry, _ error) error {
			_ = os.Lchown(path, int(w.user.Uid), int(w.user.Gid)) // A session's files come and go.
			return nil
		}))
	}
	return w.StartCommand(cmd).Wait()
}

func (w *world) add(name string, flags ...string) primetest.Result {
	w.t.Helper()
	return w.mcp(append(append([]string{"add", name}, flags...), "--", w.probe)...)
}

// want checks the outcome of each attempt, as made by the server and by its child.
func (w *world) want(server string, isRight func(report string) bool, attempts map[string]probe.Attempt) {
	w.t.Helper()
	args, err := json.Marshal(map[string]any{"attempts": attempts})
	primetest.Check(w.t, err)
	var reports map[string][2]string
	w.mcp("call", server, "try", "--args", string(args)).OK().Decode(&reports)
	for name := range attempts {
		if r := reports[name]; !isRight(r[0]) || !isRight(r[1]) {
			w.t.Errorf("%s, %s: the server got %q, and its child %q", server, name, r[0], r[1])
		}
	}
}

func reached(report string) bool { return report == probe.Reached }

var refused = probe.WasRefused

func attempt(action, target string) probe.Attempt {
	return probe.Attempt{Action: action, Target: target}
}

func one(action, target string) map[string]probe.Attempt {
	return map[string]probe.Attempt{action + " " + target: attempt(action, target)}
}
