// Package backoff spaces out the starts of a process that keeps crashing.
package backoff

import "time"

const (
	firstDelay   = 125 * time.Millisecond
	maxDoublings = 5
	// forgiveAfter is how long a crash counts against the next start.
	forgiveAfter = 30 * time.Second
)

// Crashes is a run of crashes. The zero value is none.
type Crashes struct {
	count int
	last  time.Time
}

// Add returns the run with one more crash, just now.
func (c Crashes) Add() Crashes { return Crashes{c.recent() + 1, time.Now()} }

// Delay is how long to wait before the next start. One crash costs nothing.
func (c Crashes) Delay() time.Duration {
	count := c.recent()
	if count < 2 {
		return 0
	}
	return firstDelay << min(count-2, maxDoublings)
}

func (c Crashes) recent() int {
	if time.Since(c.last) > forgiveAfter {
		return 0
	}
	return c.count
}
