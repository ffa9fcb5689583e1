//go:build amd64 || arm64

package system

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/probe"
)

// The test binary is also the program that confines itself, and then the one that is confined.
func init() {
	if len(os.Args) != 4 {
		return
	}
	switch os.Args[1] {
	case "confine":
		var as struct {
			Sandbox
			Version int
		}
		_ = json.Unmarshal([]byte(os.Args[2]), &as)
		fmt.Print(as.exec(as.Version, os.Args[0], []string{os.Args[0], "try", "", os.Args[3]}))
		os.Exit(1)
	case "try":
		var attempts map[string]probe.Attempt
		_ = json.Unmarshal([]byte(os.Args[3]), &attempts)
		reports := map[string]string{}
		for name, a := range attempts {
			reports[name] = probe.Report(probe.Try(a.Action, a.Target))
		}
		_ = json.NewEncoder(os.Stdout).Encode(reports)
		os.Exit(0)
	}
}

func tryConfined(s Sandbox, version int, attempts map[string]probe.Attempt) ([]byte, error) {
	self, _ := os.Executable()
	s.Read = []string{self, "/usr", "/lib", "/lib64", "/etc", "/proc"}
	as, _ := json.Marshal(map[string]any{"Read": s.Read, "Write": s.Write, "Version": version})
	work, _ := json.Marshal(attempts)
	cmd := exec.Command(self, "confine", string(as), string(work))
	cmd.Env = []string{"TMPDIR=" + s.Write[0]}
	return cmd.Output()
}

// An older kernel is imitated by asking this one for only what that would have.
func TestEachVersionOfLandlockKeepsEveryPromise(t *testing.T) {
	if err := CheckSandbox(); err != nil {
		t.Skip(err)
	}
	outside, err := os.MkdirTemp("", "outside") // t.TempDir is too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(outside)
	inside := t.TempDir()
	closed := probe.Outside(t, outside, nil)
	maps.Copy(closed, probe.Network(t))
	attempts := maps.Clone(closed)
	for _, action := range []string{"move", "list", "pair", "signal-self"} {
		attempts[action] = probe.Attempt{Action: action, Target: inside}
	}

	for version := landlockTruncate; version <= landlockVersion(); version++ {
		out, err := tryConfined(Sandbox{Write: []string{inside}}, version, attempts)
		var reports map[string]string
		if err != nil || json.Unmarshal(out, &reports) != nil {
			t.Fatalf("version %d: %v: %s", version, err, out)
		}
		for name := range attempts {
			_, isClosed := closed[name]
			if report := reports[name]; (isClosed && !probe.WasRefused(report)) || (!isClosed && report != probe.Reached) {
				t.Errorf("version %d: %s: %s", version, name, report)
			}
		}
	}
}

func TestNothingRunsOnAKernelThatCannotEnforceTheSandbox(t *testing.T) {
	for version, want := range []string{"needs Landlock", "has version 1", "has version 2"} {
		out, err := tryConfined(Sandbox{Write: []string{t.TempDir()}}, version, nil)
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("version %d: got %v, %q; want a failure with %q", version, err, out, want)
		}
	}
}
