package primetest

import (
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen at once.
// It is generous, because a busy machine is not a failure.
const Patience = 45 * time.Second

// Slow marks a test that takes more than a few seconds, which -short leaves out.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}

// Eventually waits for a condition, and ends the test if it does not come true
// within [Patience]. what completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(Patience, condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

// Receive is [Eventually] for a value from a channel, or for its closing.
func Receive[T any](t testing.TB, what string, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

func poll(limit time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
