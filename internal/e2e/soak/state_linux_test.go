package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	database = "database"

	freshCopies       = "first calls to a new copy"
	untoldFreshCopies = "of those with no notice"
	toldFailures      = "failed calls with a notice"
	abandonedWrites   = "writes that outlasted their callers"
)

// A stateSoak shares a server that holds a lock and does one thing at a time. Its
// faults are those that must harm no write, so a process is killed only between calls.
type stateSoak struct {
	*soak
	program string
	journal testserver.Journal
	// dirs holds each caller's project. The last caller is in a sandbox.
	dirs map[*caller]string
	// calling is held for reading by each call.
	calling sync.RWMutex
}

func TestStateSoak(t *testing.T) {
	primetest.Slow(t)
	s := &stateSoak{soak: &soak{T: t, world: primetest.New(t), ledger: newLedger(0)}, dirs: map[*caller]string{}}
	s.program, s.journal = primetest.Build(t, "./internal/testkit/lockserver"), testserver.Journal(filepath.Join(t.TempDir(), "journal"))
	s.world.Env["PRIME_MCP_SESSION"] = "soak"
	s.Cleanup(func() { s.world.MCP("session", "stop") })
	s.world.MCP("add", database, "--keep-alive", "--", s.program, string(s.journal)).OK()
	for i, project := range []string{"work", "work", "personal", "personal", "sandboxed"} {
		s.startCaller(fmt.Sprint(project, i), project)
	}

	var callers sync.WaitGroup
	defer callers.Wait()
	faultDue := make(chan struct{})
	for _, c := range s.callers {
		callers.Go(func() { s.keepSaving(c, faultDue) })
	}
	go func() {
		callers.Wait()
		close(faultDue)
	}()
	round := 0
	for range faultDue {
		s.causeFault(round)
		round++
	}

	s.betweenCalls(func() {
		for _, c := range s.callers {
			_ = c.peer.Load().input.Close()
			c.peer.Load().process.Wait().OK()
		}
		s.world.MCP("session", "stop").OK()
	})
	s.world.WantNoProcesses()
	s.checkJournal()
}

func (s *stateSoak) startCaller(name, project string) {
	c := &caller{name: name, route: bridge, env: maps.Clone(s.world.Env)}
	s.world.WriteFile(filepath.Join(project, ".git"), "")
	s.dirs[c] = filepath.Join(s.world.Dir, project)
	cmd := s.world.Command("mcp", "bridge")
	if project == "sandboxed" {
		cmd = s.world.Sandboxed(cmd, "-allow-sockets")
	}
	output, theirs, err := os.Pipe()
	primetest.Check(s, err)
	defer theirs.Close()
	cmd.Dir, cmd.Stdout = filepath.Dir(s.world.WriteFile(filepath.Join(project, name, "file"), "")), theirs
	input, err := cmd.StdinPipe()
	primetest.Check(s, err)
	p := s.newPeer(c, input, output)
	p.process = s.world.StartCommand(cmd)
	c.peer.Store(p)
	s.callers = append(s.callers, c)
	// A project's first copy replaces none.
	p.request("call", `{"connection":"database","tool":"peek"}`)
}

func (s *stateSoak) keepSaving(c *caller, faultDue chan<- struct{}) {
	// A tenth of a long run shows as much as all of it, as these calls take turns.
	total := max(*calls/10, min(*calls, 2000))
	for n := s.started.Add(1); n <= total && s.Context().Err() == nil; n = s.started.Add(1) {
		if n%max(fewestCallsApart, total/mostFaults) == 0 {
			s.announce(faultDue)
		}
		s.calling.RLock()
		s.save(c, rand.New(rand.NewPCG(*seed, uint64(n))).IntN(50) == 0)
		s.calling.RUnlock()
	}
}

func (s *stateSoak) save(c *caller, abandon bool) {
	params := `{"connection":"database","tool":"save"}`
	if abandon {
		params = `{"connection":"database","tool":"save","arguments":{"ms":300},"timeoutMs":100}`
	}
	reply, notices := c.peer.Load().requestWithNotices("call", params)
	wasTold := slices.ContainsFunc(notices, func(text string) bool { return strings.Contains(text, "lost its state") })
	report := reply.Get("result.structuredContent")
	switch {
	case !report.Exists() && !abandon:
		s.broken("%s was told %s", c.name, reply)
	case !report.Exists():
		s.ledger.add(abandonedWrites)
		if wasTold {
			s.ledger.add(toldFailures)
		}
	case report.Get("dir").Str != s.dirs[c]:
		s.broken("%s reached the copy in %s", c.name, report.Get("dir"))
	case c == s.callers[len(s.callers)-1] && !report.Get("filtered").Bool():
		s.broken("%s reached a copy outside its sandbox", c.name)
	case report.Get("count").Int() == 1:
		s.ledger.add(freshCopies)
		if !wasTold {
			s.ledger.add(untoldFreshCopies)
		}
	}
}

func (s *stateSoak) causeFault(round int) {
	switch round % 4 {
	case 0, 2:
		s.world.MCP("set", database, "-e", fmt.Sprint("ROUND=", round)).OK()
	case 1:
		s.betweenCalls(func() {
			pids := s.pids(s.program)
			s.end(pids[round%len(pids)], syscall.SIGKILL)
			// A call that is sent before the host has seen the exit has an unknown outcome.
			primetest.Eventually(s, "its plugin to end", func() bool { return len(s.pids("__plugin stdio")) < len(pids) })
		})
	case 3:
		s.betweenCalls(func() { s.world.MCP("session", "stop").OK() })
	}
}

// betweenCalls runs act when no server is at work, even on a call that was given up.
func (s *stateSoak) betweenCalls(act func()) {
	s.calling.Lock()
	defer s.calling.Unlock()
	for _, c := range s.callers {
		s.save(c, false)
	}
	act()
}

func (s *stateSoak) checkJournal() {
	s.Logf("%d copies, with seed %d:\n%s", s.journal.Count("started"), *seed, s.ledger)
	if begun, finished := s.journal.Count("saving"), s.journal.Count("saved"); begun != finished {
		s.Errorf("%d writes were cut short", begun-finished)
	}
	if n := s.journal.Count("locked-out"); n > 0 {
		s.Errorf("%d copies started while another ran", n)
	}
	// The next caller may be one that timed out before its call was sent.
	if untold := s.ledger.count(untoldFreshCopies) - s.ledger.count(toldFailures); untold > 0 {
		s.Errorf("%d losses of state were not reported", untold)
	}
	for _, event := range []string{freshCopies, abandonedWrites} {
		if s.ledger.count(event) == 0 {
			s.Errorf("the run proves little: it has no %s", event)
		}
	}
}
