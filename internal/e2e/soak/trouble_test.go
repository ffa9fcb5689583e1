package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

const oauthPlugin = "__plugin oauth"

// A fault is one thing that goes wrong. choice picks among its possible victims.
type fault struct {
	name  string
	cause func(choice int)
}

// makeTrouble causes one fault each time that one is due. Each comes once, in
// a random order, before any comes again.
func (s *soak) makeTrouble(random *rand.Rand) {
	var deck []fault
	var longStopsBegun int64
	for range s.faultDue {
		if len(deck) == 0 {
			deck = s.faults()
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		deck[0].cause(random.Int())
		s.ledger.add("fault: " + deck[0].name)
		deck = deck[1:]

		// The long stops are spread evenly, and the last does not come at the end.
		if longStopsBegun < *longStops && s.started.Load() > longStopsBegun*(*calls / *longStops) {
			s.beginLongStop(longStopsBegun)
			longStopsBegun++
		}
	}
}

func (s *soak) faults() []fault {
	killer := func(command string) func(int) {
		return func(choice int) { s.signalOne(syscall.SIGKILL, choice, command) }
	}
	// Killing a host or its oauth plugin between the provider's answer and our
	// save does lose the login; TestKillBeforeTheSaveIsReportedAsReconnect has
	// that. Here such a fault waits for a rotation to end, so no loss is excused.
	betweenRotations := func(cause func(int)) func(int) {
		return func(choice int) {
			s.rotating.Lock()
			defer s.rotating.Unlock()
			cause(choice)
		}
	}
	return []fault{
		{"a server is killed", killer(primetest.ServerBinary(s))},
		{"a stdio plugin is killed", killer("__plugin stdio")},
		{"an HTTP plugin is killed", killer("__plugin streamable-http")},
		{"a key's plugin is killed", killer("__plugin bearer-env")},
		{"an oauth plugin is killed", betweenRotations(killer(oauthPlugin))},
		{"a bridge or serve is terminated", func(choice int) { s.replaceHost(syscall.SIGTERM, choice) }},
		{"a bridge or serve is killed", betweenRotations(func(choice int) { s.replaceHost(syscall.SIGKILL, choice) })},
		{"the session is terminated", func(int) { s.replaceSession(syscall.SIGTERM) }},
		{"the session is killed", betweenRotations(func(int) { s.replaceSession(syscall.SIGKILL) })},
		{"a host is suspended", func(choice int) { s.suspendOne(shortStop, choice, s.hostPIDs()) }},
		{"a plugin is suspended", func(choice int) { s.suspendOne(shortStop, choice, s.pids("__plugin")) }},
		{"a server is suspended", func(choice int) { s.suspendOne(shortStop, choice, s.pids(primetest.ServerBinary(s))) }},
		{"a refresh is suspended", func(choice int) { s.suspendNextRefresh(shortStop, choice%2 == 0) }},
		{"HTTP sessions expire", func(int) { s.servers.web.Handler.ExpireSessions() }},
		{"a server's settings change", func(choice int) { s.saveWeb(choice % 1000) }},
		{"the profile changes", func(choice int) { s.saveProfile(choice % 1000) }},
		{"a server is disabled and enabled", func(int) {
			s.edit("disable", local)
			s.edit("enable", local)
		}},
		{"a server is added and another removed", s.addAndRemove},
		{"a command calls", func(int) { s.callFromCommand() }},
	}
}

func (s *soak) beginLongStop(number int64) {
	choice := int(number / 4)
	switch number % 4 {
	case 0:
		s.suspendOne(longStop, choice, s.hostPIDs())
	case 1:
		s.suspendOne(longStop, choice, s.pids("__plugin streamable-http"))
	case 2:
		s.suspendNextRefresh(longStop, choice%2 == 1)
	case 3:
		s.suspendOne(longStop, choice, s.pids(primetest.ServerBinary(s)))
	}
}

// pids returns the processes of this run whose command line holds command.
func (s *soak) pids(command string) []int {
	var pids []int
	for _, p := range s.world.Processes() {
		s.wantNoSecret("a command line", p.Command)
		if strings.Contains(p.Command, command) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func (s *soak) hostPIDs() []int {
	pids := []int{s.sessionPID}
	for _, c := range s.callersThrough(bridge, serve) {
		pids = append(pids, c.peer.Load().process.PID)
	}
	return pids
}

func (s *soak) signalOne(signal syscall.Signal, choice int, command string) {
	if pids := s.pids(command); len(pids) > 0 {
		_ = syscall.Kill(pids[choice%len(pids)], signal) // It may just have ended.
	}
}

// suspendOne stops a process, and resumes it later. The run goes on meanwhile.
func (s *soak) suspendOne(length time.Duration, choice int, pids []int) {
	if len(pids) == 0 {
		return
	}
	victim, err := os.FindProcess(pids[choice%len(pids)])
	if err != nil || victim.Signal(syscall.SIGSTOP) != nil {
		return
	}
	if length == longStop {
		s.ledger.add(longStopsMade)
	} else {
		s.ledger.add(shortStops)
	}
	s.background.Go(func() {
		select {
		case <-time.After(length):
		case <-s.Context().Done():
		}
		_ = victim.Signal(syscall.SIGCONT) // Its host may have replaced it.
	})
}

// suspendNextRefresh stops the next host that refreshes, or its plugin, once the
// provider has spent the token and before the reply arrives.
func (s *soak) suspendNextRefresh(length time.Duration, plugin bool) {
	interfere := func() {
		holder, _ := os.ReadFile(filepath.Join(s.world.AgentDir, "mcp-host", "locks", signedIn+".lock"))
		line, _, _ := strings.Cut(string(holder), "\n")
		hostPID, _ := strconv.Atoi(line)
		// The embedded host is this process, so its plugin stands in for it.
		stopPlugin := plugin || hostPID == os.Getpid()
		for _, p := range s.world.Processes() {
			isPlugin := p.ParentPID == hostPID && strings.Contains(p.Command, oauthPlugin)
			if stopPlugin && isPlugin || !stopPlugin && p.PID == hostPID {
				s.suspendOne(length, 0, []int{p.PID})
			}
		}
	}
	if length == longStop {
		s.onRefresh.Store(&interfere)
	} else {
		s.onRefresh.CompareAndSwap(nil, &interfere)
	}
}

// end signals a host, and waits until it is gone. It may be suspended, or become so.
func (s *soak) end(pid int, signal syscall.Signal) {
	_ = syscall.Kill(pid, signal)
	primetest.Eventually(s, "a host to end", func() bool {
		running := slices.Contains(s.pids(""), pid)
		if running {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		return !running
	})
}

func (s *soak) replaceHost(signal syscall.Signal, choice int) {
	callers := s.callersThrough(bridge, serve)
	old := s.startHost(callers[choice%len(callers)])
	s.end(old.process.PID, signal)
	old.process.Wait().WantNowhere(planted)
}

func (s *soak) replaceSession(signal syscall.Signal) {
	s.end(s.sessionPID, signal)
	s.startSession()
}

// edit runs a command that changes the settings, while the other program changes
// them too. It may fail only because a suspended process holds a lock.
func (s *soak) edit(args ...string) {
	var other sync.WaitGroup
	defer other.Wait()
	other.Go(s.agent.countEdit)
	for try := 0; ; try++ {
		result := s.world.MCP(args...).WantNowhere(planted)
		alreadyRemoved := try > 0 && result.Exit == primetest.ExitNotFound
		if result.Exit == 0 || alreadyRemoved {
			return
		}
		if !strings.Contains(result.Stderr, "gave up waiting") {
			result.OK()
		}
	}
}

// addAndRemove adds a server and starts it in several hosts, and removes the one before.
func (s *soak) addAndRemove(choice int) {
	id := fmt.Sprint("temporary-", choice%1_000_000)
	s.edit(append([]string{"add", id, "--force", "--"}, s.servers.temporary.Command...)...)
	s.servers.added = append(s.servers.added, id)
	for _, c := range s.callersThrough(bridge, embedded) {
		// A suspended host must not hold up the faults.
		s.background.Go(func() { s.call(c, id, "say", "{}") })
	}
	if len(s.servers.added) > 1 {
		s.removeOldest()
	}
}

func (s *soak) removeOldest() {
	s.edit("remove", s.servers.added[0])
	s.servers.added = s.servers.added[1:]
}

// callFromCommand joins the session as a shell would, with none of the callers' variables.
func (s *soak) callFromCommand() {
	s.world.MCP("call", local, "say", "text=mine").WantNowhere("mine", planted)
	s.world.MCP("tools", refusing).WantNowhere(planted)
}
