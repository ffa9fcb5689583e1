package host_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// onEveryWire runs test against a server called "s" on each transport, in each era.
func onEveryWire(t *testing.T, test func(*testing.T, *host.Host, *primetest.Server)) {
	t.Parallel()
	for _, wire := range []string{"stdio legacy", "stdio modern", "http legacy", "http modern", "sse legacy"} {
		t.Run(wire, func(t *testing.T) {
			t.Parallel()
			var transport string
			// Lingering gives the server time to journal what it was last told.
			script := testserver.Script{Stdio: testserver.Stdio{LingerMs: 300}}
			_, _ = fmt.Sscan(wire, &transport, &script.Era)
			w := primetest.New(t)
			var server *primetest.Server
			if transport == "stdio" {
				server = w.AddStdio("s", script)
			} else if server = w.AddHTTP("s", script); transport == "sse" {
				w.SetServer("s", primetest.Fields{"type": "sse", "url": server.SSEURL})
			}
			test(t, newHost(t, w).For(host.Caller{Env: w.Environ(), Elicitation: true}), server)
		})
	}
}

func TestConcurrentCallsEachGetTheirOwnExactReply(t *testing.T) {
	onEveryWire(t, func(t *testing.T, h *host.Host, _ *primetest.Server) {
		var calls errgroup.Group
		for i := range 20 {
			calls.Go(func() error {
				sent := fmt.Sprintf(`{"z":9007199254740993,"a":1.10,"<":%d}`, i)
				result, err := h.Call(t.Context(), "s", "echo", []byte(sent), nil)
				if err == nil && string(result.Structured()) != sent {
					err = fmt.Errorf("sent %s, got %s", sent, result)
				}
				return err
			})
		}
		if err := calls.Wait(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestProgressArrivesInOrderBeforeTheResult(t *testing.T) {
	onEveryWire(t, func(t *testing.T, h *host.Host, _ *primetest.Server) {
		var got []float64
		opts := &host.CallOptions{Progress: func(p host.Progress) { got = append(got, p.Progress) }}
		must(h.Call(t.Context(), "s", "slow", []byte(`{"ms":1,"steps":5}`), opts))(t)
		if len(got) != 5 || !slices.IsSorted(got) {
			t.Errorf("got %v", got)
		}
	})
}

func TestElicitationKeepsDigitsAndFillsDefaults(t *testing.T) {
	onEveryWire(t, func(t *testing.T, h *host.Host, _ *primetest.Server) {
		const schema = `{"type":"object","properties":{"z":{"type":"integer"},"a":{"type":"string","default":"x"}}}`
		opts := &host.CallOptions{Elicit: func(_ context.Context, q host.Elicitation) (host.Answer, error) {
			if q.Connection != "s" || q.Message != "Which?" || string(q.Schema) != schema {
				t.Errorf("asked %+v", q)
			}
			return host.Answer{Action: host.Accept, Content: []byte(`{"z":9007199254740993}`)}, nil
		}}
		result := must(h.Call(t.Context(), "s", "elicit", []byte(`{"params":{"message":"Which?","requestedSchema":`+schema+`}}`), opts))(t)
		if got := gjson.GetBytes(result.Structured(), "content").Raw; got != `{"z":9007199254740993,"a":"x"}` {
			t.Errorf("the server got %s", result)
		}
	})
}

func TestClosingTheHostCancelsItsCallsAtTheServer(t *testing.T) {
	onEveryWire(t, func(t *testing.T, h *host.Host, server *primetest.Server) {
		failed := make(chan error)
		go func() {
			_, err := h.Call(t.Context(), "s", "slow", nil, nil)
			failed <- err
		}()
		server.Await(testserver.Waiting, 1)
		_ = h.Close()
		wantCode(t, <-failed, host.CodeOutcomeUnknown)
		server.Await(testserver.Cancelled, 1)
	})
}

// A lateContext ends some time after its deadline, as any does on a busy machine.
type lateContext struct{ context.Context }

func (c lateContext) Deadline() (time.Time, bool) {
	deadline, _ := c.Context.Deadline()
	return deadline.Add(-300 * time.Millisecond), true
}

func TestADeadlineIsNotTakenForALostServer(t *testing.T) {
	onEveryWire(t, func(t *testing.T, h *host.Host, _ *primetest.Server) {
		must(h.Tools(t.Context(), "s"))(t)
		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		defer cancel()
		if _, err := h.Call(lateContext{ctx}, "s", "slow", nil, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestACancelledCallStartsNothing(t *testing.T) {
	w := primetest.New(t)
	server := w.AddStdio("s", testserver.Script{})
	h := newHost(t, w)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 { // On an open host, then on a closed one.
		_, err := h.Call(ctx, "s", "echo", nil, nil)
		wantCode(t, err, host.CodeInterrupted)
		_ = h.Close()
	}
	server.WantCount(testserver.Started, 0)
}

func TestResourcesAndPrompts(t *testing.T) {
	onEveryWire(t, func(t *testing.T, h *host.Host, _ *primetest.Server) {
		ctx := t.Context()
		uri := gjson.GetBytes(must(h.Resources(ctx, "s"))(t)[0], "uri").Str
		if read := must(h.ReadResource(ctx, "s", uri, nil))(t); gjson.GetBytes(read, "contents.0.uri").Str != uri {
			t.Errorf("read %s", read)
		}
		name := gjson.GetBytes(must(h.Prompts(ctx, "s"))(t)[0], "name").Str
		if prompt := must(h.GetPrompt(ctx, "s", name, map[string]string{"name": "Birch"}, nil))(t); !gjson.GetBytes(prompt, `messages.#(content.text%"*Birch*")`).Exists() {
			t.Errorf("got the prompt %s", prompt)
		}
	})
}
