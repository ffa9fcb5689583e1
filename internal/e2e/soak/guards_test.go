package soak

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

const (
	// guarded asks before each write, and hidden is left out by every caller's profile.
	guarded, hidden = "guarded", "hidden"

	approvalsSpent = "approvals spent"
	callsLogged    = "calls in the log"
)

// saveProfile rewrites the profile of the callers' directory. Its rules that matter stay the same.
func (s *soak) saveProfile(round int) {
	s.edit("profile", "set", "soak", "--dir", s.world.Dir, "--except", hidden, "--disabled-tools", fmt.Sprint("*/none_", round))
}

// writeGuarded makes a write that may not run, unless it is approved. It then makes
// that one twice, and the journal shows whether the yes was spent twice.
func (s *soak) writeGuarded(c *caller, n int64) outcome {
	arguments := fmt.Sprintf(`{"tag":"%d"}`, n)
	if n%3 == 0 || c.route == serve {
		return s.call(c, hidden, "write", arguments)
	}
	got := s.call(c, guarded, "write", arguments)
	if n%3 == 1 {
		return got
	}
	for _, waiting := range s.embedded.Approvals() {
		// It may have given way to newer calls, or a suspended host may hold the lock.
		if string(waiting.Arguments) == arguments && s.embedded.Approve(s.Context(), waiting) == nil {
			s.ledger.claims[n] = mayHaveRun
		}
	}
	for range 2 {
		if got = s.call(c, guarded, "write", arguments); got.code == codeOK {
			s.ledger.claims[n] = ran
			s.ledger.add(approvalsSpent)
		}
	}
	return got
}

// followLog notes what the log claims of each write, since a long run fills it many
// times over. The function that it returns waits for the rest of the log.
func (s *soak) followLog() (finish func() []claim) {
	claims := make([]claim, len(s.ledger.claims))
	ctx, stop := context.WithCancel(s.Context())
	var polls atomic.Int64
	var following sync.WaitGroup
	following.Go(func() {
		err := s.embedded.FollowLog(ctx, host.LogQuery{}, func(entries []host.LogEntry) error {
			for _, e := range entries {
				s.ledger.add(callsLogged)
				if n := gjson.GetBytes(e.Arguments, "tag").Int(); e.Tool == "write" && n > 0 {
					claims[n] = max(claims[n], map[host.Outcome]claim{host.OutcomeOK: ran, host.OutcomeUnknown: mayHaveRun}[e.Outcome])
				}
			}
			polls.Add(1)
			return nil
		})
		if err != nil {
			s.broken("the log cannot be followed: %v", err)
		}
	})
	s.Cleanup(following.Wait)
	return func() []claim {
		// One poll may be under way, the next reads the last lines, and a third finds their processes gone.
		enough := polls.Load() + 3
		primetest.Eventually(s, "the rest of the log", func() bool { return polls.Load() >= enough })
		stop()
		following.Wait()
		return claims
	}
}

// checkLog compares the log with the journal, call for call.
func (s *soak) checkLog(logged []claim, runs []uint8) {
	for n, claim := range logged {
		if !claim.allows(runs[n]) || (s.ledger.claims[n] == ran && claim != ran) {
			s.broken("write %d ran %d times, and the log says that it %s", n, runs[n], claim)
		}
	}
}
