package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// driverDone is what the driver prints when a scenario went as it should.
const driverDone = "the driver finished"

// A check is one of the suite's judgements on the traffic that it saw.
type check struct{ ID, Status, Description, ErrorMessage string }

// A result is one run of one scenario.
type result struct {
	checks         []check
	stdout, stderr string
}

// readResult returns nil if dir holds no run of the scenario.
func readResult(dir, scenario string) (*result, error) {
	// The suite appends the time to a scenario's name.
	runs, err := filepath.Glob(filepath.Join(dir, scenario+"-[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T*"))
	if len(runs) == 0 {
		return nil, err
	}
	read := func(name string) []byte {
		data, _ := os.ReadFile(filepath.Join(runs[0], name)) // What is missing fails the scenario.
		return data
	}
	r := &result{stdout: string(read("stdout.txt")), stderr: string(read("stderr.txt"))}
	if checks := read("checks.json"); checks != nil {
		err = json.Unmarshal(checks, &r.checks)
	}
	return r, err
}

// faults is empty for a pass: the driver finished, a check succeeded, and none
// failed or warned.
func (r *result) faults() []string {
	faults := r.checkFaults()
	if !strings.Contains(r.stdout, driverDone) {
		faults = append(faults, "the driver did not finish: "+strings.TrimSpace(r.stderr))
	}
	return faults
}

func (r *result) checkFaults() (faults []string) {
	succeeded := false
	for _, c := range r.checks {
		succeeded = succeeded || c.Status == "SUCCESS"
		if c.Status == "FAILURE" || c.Status == "WARNING" {
			faults = append(faults, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", c.Status, c.ID, c.Description, c.ErrorMessage)))
		}
	}
	if !succeeded {
		faults = append(faults, "no check succeeded")
	}
	return faults
}

// onlyMistimed reports whether the one fault is in the suite's one check by
// the clock, which a busy machine can fail for any client.
func (r *result) onlyMistimed() bool {
	faults := r.faults()
	return len(faults) == 1 && strings.Contains(faults[0], " client-sse-retry-timing:")
}
