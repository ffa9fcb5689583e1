package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	suitePackage = "internal/e2e/interop/node_modules/@modelcontextprotocol/conformance"
	suiteScript  = suitePackage + "/dist/index.js"
	// driverVariable and turnVariable pass through the suite to the driver.
	driverVariable = "PRIME_CONFORMANCE_DRIVER"
	turnVariable   = "PRIME_CONFORMANCE_TURN"
	// scenarioTimeoutMs is long because it includes the wait for a turn.
	scenarioTimeoutMs = "300000"
)

// A suite is the official program, and a place for its results.
type suite struct {
	isolate []string // the start of a command that has only loopback
	dir     string
}

func newSuite(ctx context.Context, dir string) (*suite, error) {
	if _, err := os.Stat(suiteScript); err != nil {
		return nil, fmt.Errorf(`%w; from the top of the repository, run "npm ci --prefix internal/e2e/interop --ignore-scripts"`, err)
	}
	// The suite's servers listen on every interface.
	isolate := []string{"unshare", "--user", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if exec.CommandContext(ctx, isolate[0], append(isolate[1:], "true")...).Run() != nil {
		fmt.Println("This system gives no network namespace, so the suite's servers listen on its real interfaces.")
		isolate = nil
	}
	return &suite{isolate: isolate, dir: dir}, nil
}

func (s *suite) command(ctx context.Context, args ...string) *exec.Cmd {
	words := slices.Concat(s.isolate, []string{"node", suiteScript}, args)
	return exec.CommandContext(ctx, words[0], words[1:]...)
}

// scenarios lists every client scenario that the suite has.
func (s *suite) scenarios(ctx context.Context) ([]string, error) {
	out, err := s.command(ctx, "list", "--client").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("the suite does not start (it needs Node 22 or later): %w\n%s", err, out)
	}
	return listItems(string(out)), nil
}

// required lists the scenarios that a client of a revision must pass.
func required(revision string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(suitePackage, "requirements", revision+".yaml"))
	_, section, _ := strings.Cut(string(data), "\nclient:")
	section, _, _ = strings.Cut(section, "\nnot_scored:")
	names := listItems(section)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the suite names no requirement for %s", revision)
	}
	return names, err
}

func listItems(text string) (items []string) {
	for _, match := range regexp.MustCompile(`(?m)^ +- (\S+)`).FindAllStringSubmatch(text, -1) {
		items = append(items, match[1])
	}
	return items
}

// play runs the scenarios that selection picks, and returns their results' directory.
func (s *suite) play(ctx context.Context, selection ...string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	results, err := os.MkdirTemp(s.dir, "run-")
	if err != nil {
		return "", err
	}
	cmd := s.command(ctx, append([]string{
		"client", "--command", `"$` + driverVariable + `" -drive`, "--timeout", scenarioTimeoutMs, "-o", results,
	}, selection...)...)
	cmd.Env = append(os.Environ(), driverVariable+"="+self, turnVariable+"="+filepath.Join(s.dir, "turn"))
	// Its exit status is no guide: it passes a client that does nothing.
	log, _ := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return results, os.WriteFile(filepath.Join(results, "log.txt"), log, 0o600)
}
