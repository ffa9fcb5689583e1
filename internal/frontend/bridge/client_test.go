package bridge_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func TestClientKnowsWhetherALostCallMayHaveRun(t *testing.T) {
	const welcome = `{"jsonrpc":"2.0","id":0,"result":{}}` + "\n"
	for name, c := range map[string]struct {
		lastWords  string
		mayHaveRun bool
	}{
		"hello unanswered": {"", false},
		"hello refused":    {`{"jsonrpc":"2.0","id":0,"error":{"data":{"code":"failed"}}}` + "\n", false},
		"hello answered":   {welcome, true},
		"reply cut short":  {welcome + `{"jsonrpc":"2.0","id":1,"result":{"content":[]}`, true},
		"reply garbled":    {welcome + "nonsense\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			ours, theirs := net.Pipe()
			go func() {
				defer theirs.Close()
				lines := bufio.NewScanner(theirs)
				lines.Scan() // the hello
				lines.Scan() // the call
				_, _ = io.WriteString(theirs, c.lastWords)
			}()
			client := bridge.NewClient(ours, host.Caller{})
			for _, want := range []bool{c.mayHaveRun, false} { // The second is never written.
				_, err := client.Do(t.Context(), "call", bridge.Params{}, nil)
				if lost, ok := errors.AsType[*bridge.LostError](err); !ok || lost.MayHaveRun != want {
					t.Fatalf("got %#v, want MayHaveRun %v", err, want)
				}
			}
		})
	}
}
