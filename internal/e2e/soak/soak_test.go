package soak

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/plugins/builtin"
)

var (
	calls = flag.Int64("calls", 4000, "how many calls to make")
	seed  = flag.Uint64("seed", 1, "the seed of the faults")
)

const (
	bridges       = 3
	callersAHost  = 4
	callsPerFault = 100
)

var connections = []string{"local", "web", "signed-in"}

// A soak is one run. Beside the bridges, one host runs in the test's own
// process, where its goroutines can be counted.
type soak struct {
	t        *testing.T
	world    *primetest.World
	journal  testserver.Journal
	web      *primetest.Server
	provider *testidp.Provider
	bridges  [bridges]atomic.Pointer[bridge]
	embedded *host.Host

	started atomic.Int64
	// due gets a value whenever it is time for another fault.
	due chan struct{}

	mu       sync.Mutex
	outcomes map[string]outcome // by tag
}

// An outcome is "ok" with the reply, or an error's code with its message.
type outcome struct{ code, text string }

func TestSoak(t *testing.T) {
	s := newSoak(t)
	baseline := s.bridges[0].Load().idleDescriptors(t)
	earlier := goleak.IgnoreCurrent()

	var callers, faults sync.WaitGroup
	for hostIndex := range bridges + 1 {
		for range callersAHost {
			callers.Go(func() { s.keepCalling(hostIndex) })
		}
	}
	faults.Go(s.makeTrouble)
	callers.Wait()
	close(s.due)
	faults.Wait()

	s.checkCalls()
	s.checkFiles()
	for _, id := range connections {
		s.world.Run("mcp", "call", id, "say", "text=alive").OK().WantStdout("alive")
	}
	for i := range s.bridges {
		b := s.bridges[i].Load()
		primetest.Eventually(t, "a host to give back its descriptors", func() bool { return b.idleDescriptors(t) <= baseline })
		_ = b.input.Close()
		b.Wait().OK()
	}
	_ = s.embedded.Close()
	s.world.WantNoProcesses()
	goleak.VerifyNone(t, earlier)
}

func newSoak(t *testing.T) *soak {
	w := primetest.New(t)
	s := &soak{t: t, world: w, due: make(chan struct{}), outcomes: map[string]outcome{}}
	s.journal = testserver.Journal(filepath.Join(t.TempDir(), "journal"))
	script := testserver.Script{Journal: s.journal}
	w.AddStdio("local", script)
	s.web = w.AddHTTP("web", testserver.Script{Journal: s.journal, Era: testserver.Legacy})

	protected := testserver.New(script)
	s.provider = testidp.Start(t, protected, testidp.Config{Clients: map[string]testidp.Client{"soak": {Method: "none"}}})
	t.Cleanup(protected.Close)
	w.SetServer("signed-in", primetest.Fields{"url": s.provider.Endpoint, "oauth": true})
	w.WriteFile(s.authPath(), `{"other":{"type":"api_key","key":"k"},"mcp:signed-in":`+s.provider.Grant("soak")+`}`)

	var err error
	if s.embedded, err = host.New(&host.Options{AgentDir: w.AgentDir, Builtins: builtin.Infos(), Executable: primetest.Binary(t)}); err != nil {
		t.Fatal(err)
	}
	s.embedded = s.embedded.For(host.Caller{Dir: w.Dir, Env: w.Environ()})
	t.Cleanup(func() { _ = s.embedded.Close() })
	for i := range s.bridges {
		s.bridges[i].Store(startBridge(t, w))
	}
	if _, err := s.bridges[0].Load().request("tools", `{"connection":"local"}`); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *soak) authPath() string { return filepath.Join(s.world.AgentDir, "auth.json") }

// idleDescriptors closes the host's connections, and counts what stays open.
func (b *bridge) idleDescriptors(t *testing.T) int {
	if _, err := b.request("reload", "{}"); err != nil {
		t.Fatal(err)
	}
	primetest.Eventually(t, "a host's plugins to end", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", b.PID))
		for _, list := range lists {
			if children, _ := os.ReadFile(list); len(children) > 0 {
				return false
			}
		}
		return true
	})
	return b.descriptors()
}

func (s *soak) keepCalling(hostIndex int) {
	for {
		n := s.started.Add(1)
		if n > *calls {
			return
		}
		if n%callsPerFault == 0 {
			s.due <- struct{}{}
		}
		tag := fmt.Sprint("call-", n)
		told := s.write(hostIndex, connections[n%int64(len(connections))], tag)
		if told.code == "ok" && told.text != tag {
			s.t.Errorf("%s was given the reply to %s", tag, told.text)
		}
		s.mu.Lock()
		s.outcomes[tag] = told
		s.mu.Unlock()
	}
}

func (s *soak) write(hostIndex int, id, tag string) outcome {
	arguments := `{"tag":"` + tag + `"}`
	if hostIndex == bridges {
		result, err := s.embedded.Call(context.Background(), id, "write", []byte(arguments), nil)
		if e, ok := errors.AsType[*host.Error](err); ok {
			return outcome{string(e.Code), e.Message}
		}
		return outcome{"ok", result.Text()}
	}
	reply, err := s.bridges[hostIndex].Load().request("call", `{"connection":"`+id+`","tool":"write","arguments":`+arguments+`}`)
	switch {
	case errors.Is(err, errHostGone):
		return outcome{code: "host killed"}
	case err != nil:
		return outcome{code: err.Error()}
	case reply.Get("error").Exists():
		return outcome{reply.Get("error.data.code").Str, reply.Get("error.message").Str}
	}
	return outcome{"ok", reply.Get("result.content.0.text").Str}
}

// checkCalls holds what each caller was told against what the servers did.
func (s *soak) checkCalls() {
	runs, totals := map[string]int{}, map[string]int64{}
	for _, entry := range s.journal.Entries(testserver.Write) {
		runs[entry.Detail]++
	}
	for tag, told := range s.outcomes {
		totals[told.code]++
		var truthful bool
		switch host.Code(told.code) {
		case "ok":
			truthful = runs[tag] == 1
		case host.CodeOutcomeUnknown, host.CodeInterrupted, "host killed":
			truthful = runs[tag] <= 1
		case host.CodeStartup, host.CodeDiscovery, host.CodeDisabled:
			truthful = runs[tag] == 0
		case host.CodeCredentials:
			// A call renews its token once, and the new one can be revoked too.
			truthful = runs[tag] == 0 && strings.Contains(told.text, "answered HTTP 401")
		}
		if !truthful {
			s.t.Errorf("%s ran %d times, and its caller was told: %v", tag, runs[tag], told)
		}
	}
	s.t.Logf("%d calls: %v; %d refreshes", *calls, totals, s.provider.Refreshes())
	if totals["ok"] < *calls/2 || totals["ok"] == *calls || s.provider.Refreshes() == 0 {
		s.t.Error("the run proves little: most calls should succeed, some fail, and tokens rotate")
	}
}

func (s *soak) checkFiles() {
	err := filepath.WalkDir(s.world.AgentDir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".json") && !json.Valid([]byte(s.world.ReadFile(path))) {
			s.t.Errorf("%s is damaged", path)
		}
		return err
	})
	if err != nil {
		s.t.Error(err)
	}
	if auth := s.world.ReadFile(s.authPath()); !strings.Contains(auth, `"other":{"type":"api_key","key":"k"}`) {
		s.t.Error("auth.json lost an entry of another program")
	}
}
