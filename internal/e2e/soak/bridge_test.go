package soak

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

var errHostGone = errors.New("the host is gone")

// A bridge is one host process.
type bridge struct {
	*primetest.Process
	input   io.WriteCloser
	lastID  atomic.Int64
	waiting sync.Map // id to the chan of its reply
	gone    chan struct{}
}

func startBridge(t *testing.T, w *primetest.World) *bridge {
	b := &bridge{gone: make(chan struct{})}
	output, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	cmd := w.Command("mcp", "bridge")
	cmd.Stdout = theirs
	if b.input, err = cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	b.Process = w.StartCommand(cmd)
	go func() {
		defer close(b.gone)
		defer output.Close()
		for lines := bufio.NewScanner(output); lines.Scan(); {
			reply := gjson.Parse(lines.Text())
			if waiter, ok := b.waiting.LoadAndDelete(reply.Get("id").Int()); ok {
				waiter.(chan gjson.Result) <- reply
			}
		}
	}()
	return b
}

func (b *bridge) request(method, params string) (gjson.Result, error) {
	id, replied := b.lastID.Add(1), make(chan gjson.Result, 1)
	b.waiting.Store(id, replied)
	_, _ = fmt.Fprintf(b.input, `{"id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
	select {
	case reply := <-replied:
		return reply, nil
	case <-b.gone:
		return gjson.Result{}, errHostGone
	case <-time.After(3 * time.Minute):
		return gjson.Result{}, errors.New("no reply")
	}
}

func (b *bridge) descriptors() int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", b.PID))
	return len(open)
}
