package conn

import (
	"context"
	"errors"
	"testing"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/sdk"
)

func operationAt(step failure.Step, reused bool) *Operation {
	return &Operation{Target: &resolve.Target{ID: "db"}, conn: &Conn{}, step: step, lease: &pool.Lease[*Conn]{Reused: reused}}
}

func TestExplain(t *testing.T) {
	for _, test := range []struct {
		name   string
		step   failure.Step
		err    error
		code   failure.Code
		remedy failure.RemedyKind
	}{
		{"a start that times out", failure.StepStart, context.DeadlineExceeded, failure.Startup, failure.RaiseTimeout},
		{"a listing that times out", failure.StepList, context.DeadlineExceeded, failure.Discovery, failure.RaiseTimeout},
		{"a call that times out", failure.StepCall, context.DeadlineExceeded, failure.OutcomeUnknown, failure.CheckEffect},
		{"an interrupted call", failure.StepCall, context.Canceled, failure.Interrupted, failure.CheckEffect},
		{"an interrupted listing", failure.StepList, context.Canceled, failure.Interrupted, ""},
		{"an endless listing", failure.StepList, incomplete("no end"), failure.Discovery, failure.Doctor},
		{"a crash in a call", failure.StepCall, &sdk.Error{Kind: sdk.Closed, MaybeExecuted: true}, failure.OutcomeUnknown, failure.CheckEffect},
		{"a crash before a call", failure.StepCall, &sdk.Error{Kind: sdk.Closed}, failure.Startup, failure.Doctor},
		{"a refused handshake", failure.StepStart, &sdk.Error{Kind: sdk.RPC, RPCCode: -32600}, failure.Startup, failure.Doctor},
		{"refused arguments", failure.StepCall, &sdk.Error{Kind: sdk.RPC, RPCCode: codeInvalidParams}, failure.RPC, failure.FixArguments},
		{"a page to visit", failure.StepCall, &sdk.Error{Kind: sdk.RPC, RPCCode: codeURLRequired, RPCData: []byte(`{"elicitations":[{"url":"https://birch.example/"}]}`)}, failure.RPC, failure.Visit},
		{"a page that is not safe", failure.StepCall, &sdk.Error{Kind: sdk.RPC, RPCCode: codeURLRequired, RPCData: []byte(`{"elicitations":[{"url":"file:///x"}]}`)}, failure.RPC, ""},
	} {
		op := operationAt(test.step, false)
		if e := op.explain(test.err, &op.conn.secrets); e.Code != test.code || e.RemedyKind() != test.remedy {
			t.Errorf("%s: got %s with remedy %q", test.name, e.Code, e.RemedyKind())
		}
	}
}

func TestWorthRetrying(t *testing.T) {
	for _, test := range []struct {
		name   string
		step   failure.Step
		reused bool
		err    error
		want   bool
	}{
		{"a lost session", failure.StepCall, true, &sdk.Error{Kind: sdk.SessionLost}, true},
		{"a call that may have run", failure.StepCall, true, &sdk.Error{Kind: sdk.Closed, MaybeExecuted: true}, false},
		{"an old server that died", failure.StepCall, true, &sdk.Error{Kind: sdk.Closed}, true},
		{"a new server that died", failure.StepList, false, &sdk.Error{Kind: sdk.Closed}, false},
		{"a start that failed", failure.StepStart, true, &sdk.Error{Kind: sdk.Closed}, false},
		{"a timeout", failure.StepList, true, errors.Join(context.DeadlineExceeded, &sdk.Error{Kind: sdk.Closed}), false},
		{"a refusal", failure.StepCall, true, &sdk.Error{Kind: sdk.RPC}, false},
	} {
		if got := operationAt(test.step, test.reused).worthRetrying(test.err); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}

func TestAPluginsHintNamesTheConnection(t *testing.T) {
	for hint, want := range map[string]string{
		`Run "prime mcp login NAME --device".`: `Run "prime mcp login 'my db' --device".`,
		`Write it as NAME=value.`:              `Write it as NAME=value.`,
		`Run "prime mcp get NAMES".`:           `Run "prime mcp get NAMES".`,
	} {
		if got := nameConnection(hint, "my db"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
