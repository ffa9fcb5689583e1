package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestStoppedPluginGoesWhenItsHostIsKilled(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(stubborn)
	prime := s.midCall()
	server.Await(testserver.ChildStarted, 1)
	plugin := s.plugins(prime)[0].PID
	s.signal(plugin, syscall.SIGSTOP)
	primetest.Eventually(t, "the plugin to stop", func() bool {
		return strings.Contains(s.ReadFile(fmt.Sprintf("/proc/%d/status", plugin)), "(stopped)")
	})
	prime.Signal(syscall.SIGKILL)
	s.wantNothingLeft()
}

func TestServerDoesNotInheritThePipesToTheHost(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	report := s.live().report()
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", report.PID))
	primetest.Check(t, err)
	var open []string
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		open = append(open, target)
	}
	primetest.WantContains(t, strings.Join(open, " "), "pipe:")
	for _, fd := range []int{3, 4} {
		pipe, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", report.ParentPID, fd))
		primetest.Check(t, err)
		primetest.WantContains(t, pipe, "pipe:")
		primetest.WantNone(t, strings.Join(open, " "), pipe)
	}
}
