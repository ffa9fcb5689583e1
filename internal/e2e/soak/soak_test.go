package soak

import (
	"flag"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
)

var (
	calls     = flag.Int64("calls", 4000, "how many calls to make")
	seed      = flag.Uint64("seed", 1, "the seed of the calls and the faults")
	longStops = flag.Int64("long-stops", 0, "how many times to suspend a process for longer than every default deadline")
)

const (
	// deadline is configured for most servers, so that a short stop outlasts it.
	deadline  = 2 * time.Second
	shortStop = deadline + 500*time.Millisecond
	longStop  = 65 * time.Second

	// A long run spreads this many faults and rotations over its calls.
	mostFaults, mostRotations = 600, 4000
	fewestCallsApart          = 100

	// Each caller has this many calls under way.
	overlap = 3
)

// A soak is one run.
type soak struct {
	*testing.T
	world    *primetest.World
	servers  servers
	provider *testidp.Provider
	agent    *primeAgent
	// embedded runs in the test's own process, where its goroutines can be counted.
	embedded   *host.Host
	sessionPID int
	callers    []*caller

	ledger  *ledger
	began   time.Time
	started atomic.Int64
	// These get a value whenever it is time for another fault or rotation.
	faultDue, rotationDue chan struct{}

	// rotating is held from the end of a token until its successor is saved.
	rotating sync.Mutex
	// onRefresh runs once, when the provider has next spent a refresh token.
	onRefresh atomic.Pointer[func()]
	// background is the work that faults leave running.
	background sync.WaitGroup
}

func TestSoak(t *testing.T) {
	primetest.Slow(t)
	s := &soak{
		T: t, world: primetest.New(t), ledger: newLedger(*calls),
		faultDue: make(chan struct{}), rotationDue: make(chan struct{}),
	}
	s.addServers()
	s.startCallers()
	idleDescriptors := s.idleDescriptors(s.callers[0])
	earlier := goleak.IgnoreCurrent()

	finishLog := s.followLog()
	s.run()

	runs := s.checkCalls()
	s.checkRecovery()
	s.checkFiles()
	s.checkRemovedServersEnded()
	for _, c := range s.callersThrough(bridge) {
		primetest.Eventually(t, "a bridge to give back its descriptors", func() bool { return s.idleDescriptors(c) <= idleDescriptors })
	}
	s.stopCallers()
	s.world.WantNoProcesses()
	s.checkLog(finishLog(), runs)
	s.servers.web.Handler.Close() // It may still wait for an answer from a caller that was killed.
	goleak.VerifyNone(t, earlier)
	s.report()
}

// run makes every call. The faults stay on the test's goroutine, so that one
// which goes wrong can end the test.
func (s *soak) run() {
	s.began = time.Now()
	var calling, rotating sync.WaitGroup
	s.Cleanup(s.background.Wait)
	s.Cleanup(calling.Wait)
	s.Cleanup(rotating.Wait)
	for _, c := range s.callers {
		for range overlap {
			calling.Go(func() { s.keepCalling(c) })
		}
	}
	go func() {
		calling.Wait()
		close(s.faultDue)
		close(s.rotationDue)
	}()
	rotating.Go(s.keepRotating)
	s.makeTrouble(rand.New(rand.NewPCG(*seed, 0)))
	rotating.Wait()
	s.onRefresh.Store(nil)
	s.background.Wait()
}

func (s *soak) keepCalling(c *caller) {
	const progressEvery = 50_000
	for s.Context().Err() == nil {
		n := s.started.Add(1)
		if n > *calls {
			return
		}
		if n%max(fewestCallsApart, *calls/mostFaults) == 0 {
			s.announce(s.faultDue)
		}
		if n%max(fewestCallsApart, *calls/mostRotations) == 0 {
			s.announce(s.rotationDue)
		}
		if n%progressEvery == 0 {
			s.Logf("%d calls after %s, with %d broken promises", n, time.Since(s.began).Round(time.Second), s.ledger.count(brokenPromises))
		}
		s.makeCall(c, n)
	}
}

func (s *soak) announce(due chan<- struct{}) {
	select {
	case due <- struct{}{}:
	case <-s.Context().Done():
	}
}

// broken reports a broken promise. One cause may break it very many times, so
// only the first are shown.
func (s *soak) broken(format string, args ...any) {
	const shown = 30
	s.Helper()
	if s.ledger.add(brokenPromises) <= shown {
		s.Errorf(format, args...)
	}
}

func (s *soak) report() {
	s.Logf("%d calls in %s, with seed %d:\n%s", *calls, time.Since(s.began).Round(time.Second), *seed, s.ledger)
	if ok := s.ledger.count(told(codeOK)); ok < *calls/2 {
		s.Errorf("the run proves little: only %d calls succeeded", ok)
	}
	for _, event := range []string{told(string(host.CodeOutcomeUnknown)), ourRefreshes, questionsAnswered, secretsRedacted, shortStops, approvalsSpent} {
		if s.ledger.count(event) == 0 {
			s.Errorf("the run proves little: it has no %s", event)
		}
	}
}
