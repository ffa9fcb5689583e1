package daemon_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// client is a client in this process, whose own host can start no server.
func (w *world) client(caller host.Caller) *daemon.Client {
	w.wantCount(1)
	h, err := host.New(&host.Options{AgentDir: w.AgentDir, Executable: filepath.Join(os.DevNull, "none")})
	primetest.Check(w.t, err)
	client := daemon.OfProgram(primetest.Binary(w.t), w.AgentDir, "").KeepAliveClient(h, caller)
	w.t.Cleanup(func() { primetest.Check(w.t, errors.Join(client.Close(), h.Close())) })
	return client
}

func call(ctx context.Context, c *daemon.Client, tool, arguments string, opts *host.CallOptions) (host.Result, error) {
	return daemon.Do(ctx, c, bridge.Call, bridge.Params{Connection: "db", Tool: tool, Arguments: json.RawMessage(arguments)}, opts)
}

func TestOneClientMakesManyCallsAtOnce(t *testing.T) {
	w := newKeepAliveWorld(t)
	client := w.client(host.Caller{})
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := make(chan error, 1)
	go func() {
		_, err := call(ctx, client, "slow", "", nil)
		cancelled <- err
	}()
	w.db.Await(testserver.Waiting, 1)

	const callers = 40
	var all sync.WaitGroup
	for n := 1; n <= callers; n++ {
		all.Go(func() {
			_, met := call(t.Context(), client, "barrier", fmt.Sprintf(`{"n":%d}`, callers), nil)
			var total float64
			opts := &host.CallOptions{Progress: func(p host.Progress) { total = p.Total }}
			_, err := call(t.Context(), client, "slow", fmt.Sprintf(`{"ms":%d,"steps":%[1]d}`, n), opts)
			if met != nil || err != nil || total != float64(n) {
				t.Errorf("caller %d saw the progress of %v, with %v and %v", n, total, met, err)
			}
		})
	}
	all.Wait()

	cancel()
	if err := primetest.Receive(t, "the cancelled call", cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call returned %v", err)
	}
	w.db.Await(testserver.Cancelled, 1)
	primetest.Check(t, client.Close())
	primetest.Eventually(t, "the closed client to leave the session idle", func() bool { return w.status().Clients == 0 })
}

func TestCallOptionsAndErrorsCrossTheSession(t *testing.T) {
	w := newKeepAliveWorld(t)
	client := w.client(host.Caller{Elicitation: true})

	result, err := call(t.Context(), client, "elicit", "", &host.CallOptions{
		Elicit: func(context.Context, host.Elicitation) (host.Answer, error) {
			return host.Answer{Action: host.Accept, Content: json.RawMessage(`{"name":"Ada"}`)}, nil
		},
	})
	primetest.Check(t, err)
	primetest.WantContains(t, string(result), "Ada")

	_, err = call(t.Context(), client, "write", "", &host.CallOptions{ReadOnly: true})
	if e, _ := errors.AsType[*host.Error](err); e == nil || e.Code != host.CodeExcluded {
		t.Errorf("a write with ReadOnly returned %v", err)
	}
	w.db.WantCount(testserver.Write, 0)

	_, err = call(t.Context(), client, "slow", "", &host.CallOptions{Timeout: 1})
	e, _ := errors.AsType[*host.Error](err)
	if !errors.Is(err, context.DeadlineExceeded) || e.Connection != "db" || e.Step == "" || e.Remedy == nil {
		t.Errorf("a call that timed out returned %#v", e)
	}
}
