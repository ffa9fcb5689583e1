package main

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// A bridge greets a terminal before it serves, so a full stderr holds it just there.
func TestABridgeThatIsStillStartingHeedsSIGTERM(t *testing.T) {
	t.Parallel()
	const pause = 200 * time.Millisecond
	keyboard, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	defer device.Close()
	notes, stderr, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer notes.Close()
	defer stderr.Close()
	_ = stderr.SetWriteDeadline(time.Now().Add(pause))
	_, _ = stderr.Write(make([]byte, 2<<20))

	w := primetest.New(t)
	cmd := w.Command("mcp", "bridge")
	cmd.Stdin, cmd.Stderr = device, stderr
	bridge := w.StartCommand(cmd)
	time.Sleep(pause)
	bridge.Signal(syscall.SIGTERM)
	time.Sleep(pause)
	go func() { _, _ = io.Copy(io.Discard, notes) }()
	if ended := bridge.Wait(); ended.Exit > 0 {
		t.Error(ended)
	}
}
