package conn

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

func TestCallTimer(t *testing.T) {
	progressFor := func(d time.Duration) func(*callTimer) {
		return func(timer *callTimer) {
			for range d / time.Second {
				time.Sleep(time.Second)
				timer.heard()
			}
		}
	}
	for name, c := range map[string]struct {
		ofCall, ofEntry time.Duration
		during          func(*callTimer)
		endsAfter       time.Duration
		by              string
	}{
		"silence":                      {0, 0, progressFor(0), time.Minute, "the default limit without progress"},
		"progress, then silence":       {0, 0, progressFor(70 * time.Second), 130 * time.Second, "the default limit without progress"},
		"progress without end":         {0, 0, progressFor(time.Hour - time.Second), time.Hour, "the default limit for a whole call"},
		"the entry's limit is hard":    {0, 5 * time.Second, progressFor(4 * time.Second), 5 * time.Second, "callTimeoutMs"},
		"the call's limit comes first": {2 * time.Hour, time.Second, progressFor(0), 2 * time.Hour, "this call's timeout"},
		"overlapping questions": {0, 5 * time.Second, func(timer *callTimer) {
			first, second := timer.pause(), timer.pause()
			time.Sleep(time.Minute)
			first()
			time.Sleep(time.Minute)
			second()
		}, 125 * time.Second, "callTimeoutMs"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				ctx, timer := startCallTimer(t.Context(), limitsFor(c.ofCall, c.ofEntry))
				c.during(timer)
				if ctx.Err() != nil {
					t.Fatalf("it had ended after %v", time.Since(start))
				}
				<-ctx.Done()
				if expired := timer.stop(); time.Since(start) != c.endsAfter || expired.name != c.by || !system.TimedOut(ctx) {
					t.Errorf("ended after %v by %q, want %v by %q", time.Since(start), expired.name, c.endsAfter, c.by)
				}
			})
		})
	}
}
