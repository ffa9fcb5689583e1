package launch

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

func TestWhoIsAskedAQuestionThatNamesNoCall(t *testing.T) {
	for _, test := range []struct {
		name      string
		abandoned []string
		since     time.Duration
		answered  bool
		running   []string
		asked     bool
	}{
		{name: "a lone call", running: []string{""}, asked: true},
		{name: "two calls of one caller", running: []string{"a", "a"}, asked: true},
		{name: "calls of two callers", running: []string{"a", "b"}},
		{name: "calls of unknown callers", running: []string{"", ""}},
		{name: "another's call timed out", abandoned: []string{"a"}, since: 9 * time.Minute, running: []string{"b"}},
		{name: "it timed out long ago", abandoned: []string{"a"}, since: 11 * time.Minute, running: []string{"b"}, asked: true},
		{name: "it has been answered", abandoned: []string{"a"}, answered: true, running: []string{"b"}, asked: true},
		{name: "the caller's own timed out", abandoned: []string{"a"}, running: []string{"a"}, asked: true},
		{name: "so did another's", abandoned: []string{"a", "b"}, running: []string{"a"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, told := &Session{}, 0
			newCall := func(caller string) *activeCall {
				elicit := func(context.Context, string, json.RawMessage) (json.RawMessage, error) { return nil, nil }
				return &activeCall{id: s.lastCallID.Add(1), Call: Call{Method: "tools/call", Caller: caller, Elicit: elicit, Unasked: func() { told++ }}}
			}
			for _, caller := range test.abandoned {
				call := newCall(caller)
				s.noteAbandoned(call)
				if test.answered {
					s.notice(&pb.Notice{Method: pb.NoticeLateReply, CallId: call.id})
				}
			}
			time.Sleep(test.since)
			for _, caller := range test.running {
				call := newCall(caller)
				s.calls.Store(call.id, call)
			}
			owners := s.ownersOf(&pb.ElicitationQuestion{})
			if (len(owners) > 0) != test.asked || len(owners)+told != len(test.running) {
				t.Errorf("%s: %d calls may be asked, and %d were told that nobody was", test.name, len(owners), told)
			}
		})
	}
}
