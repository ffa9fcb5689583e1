package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// The events that a run counts, besides faults and outcomes.
const (
	brokenPromises    = "broken promises"
	ourRefreshes      = "refreshes by prime"
	agentRefreshes    = "refreshes by the other program"
	agentEdits        = "edits by the other program"
	questionsAnswered = "questions answered"
	secretsRedacted   = "errors with a secret redacted"
	shortStops        = "stops past the configured deadlines"
	longStopsMade     = "stops past the default deadlines"
)

func told(code string) string { return "calls told " + code }

// A claim is what a caller was told about its write.
type claim uint8

const (
	didNotRun claim = iota
	mayHaveRun
	ran
)

func (c claim) allows(runs uint8) bool {
	switch c {
	case ran:
		return runs == 1
	case mayHaveRun:
		return runs <= 1
	}
	return runs == 0
}

func (c claim) String() string {
	switch c {
	case ran:
		return "ran"
	case mayHaveRun:
		return "may have run"
	}
	return "did not run"
}

// A ledger is what a run remembers: a byte for each call, and counts.
type ledger struct {
	claims []claim // by call number; each is written by its own caller

	mu     sync.Mutex
	counts map[string]int64
}

func newLedger(calls int64) *ledger {
	return &ledger{claims: make([]claim, calls+1), counts: map[string]int64{brokenPromises: 0}}
}

// add counts an event, and returns how often it has now happened.
func (l *ledger) add(event string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[event]++
	return l.counts[event]
}

func (l *ledger) count(event string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[event]
}

func (l *ledger) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var table strings.Builder
	for _, event := range slices.Sorted(maps.Keys(l.counts)) {
		fmt.Fprintf(&table, "%9d  %s\n", l.counts[event], event)
	}
	return table.String()
}
