package soak

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// makeTrouble causes one fault each time that one is due.
func (s *soak) makeTrouble() {
	random := rand.New(rand.NewPCG(*seed, 0))
	kill := func(command string) func() {
		return func() {
			victims := slices.DeleteFunc(s.world.Processes(), func(p primetest.Running) bool { return !strings.Contains(p.Command, command) })
			if choice := random.Int(); len(victims) > 0 {
				_ = syscall.Kill(victims[choice%len(victims)].PID, syscall.SIGKILL)
			}
		}
	}
	replaceHost := func(signal syscall.Signal) func() {
		return func() {
			old := s.bridges[random.IntN(bridges)].Swap(startBridge(s.t, s.world))
			old.Signal(signal)
			old.Wait()
		}
	}
	changeSettings := func() {
		s.world.Run("mcp", "add", "web", "--force", "--url", s.web.URL, "--header", "X-Round: "+strconv.Itoa(random.Int())).OK()
	}

	// These lose no grant even in the middle of a refresh.
	harmless := []func(){
		kill(primetest.ServerBinary(s.t)),
		kill("__plugin stdio"),
		kill("__plugin streamable-http"),
		kill("__plugin headers"),
		replaceHost(syscall.SIGTERM),
		s.web.Handler.ExpireSessions,
		changeSettings,
		func() {
			s.world.Run("mcp", "disable", "local").OK()
			s.world.Run("mcp", "enable", "local").OK()
		},
	}
	// Killing a host or an oauth plugin between the provider's answer and our
	// save does lose the grant; TestKillBeforeTheSaveIsReportedAsReconnect has
	// that. Here they wait for each rotation to end, so that no loss is excused.
	rotate := func() {
		before := s.world.ReadFile(s.authPath())
		s.provider.ExpireAccess()
		harmless[random.IntN(len(harmless))]()
		s.world.Run("mcp", "call", "signed-in", "say", "text=rotated").OK()
		if s.world.ReadFile(s.authPath()) == before {
			s.t.Error("a rotated token was not saved")
		}
	}
	faults := append(slices.Clip(harmless), rotate, rotate, rotate, kill("__plugin oauth"), replaceHost(syscall.SIGKILL))

	// A failed check ends this goroutine, and must not leave the callers waiting.
	defer func() {
		for range s.due { //nolint:revive // Draining is the whole job.
		}
	}()
	for range s.due {
		faults[random.IntN(len(faults))]()
	}
}
