package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// Without a handler the signal would kill prime: no exit code, no message and no cancellation.
func TestASignalCancelsTheCall(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			server := w.AddStdio("db", testserver.Script{})
			call := w.Start("mcp", "call", "db", "slow")
			server.Await(testserver.Waiting, 1)

			call.Signal(signal)
			call.Wait().WantExit(primetest.ExitInterrupted).WantStderr("interrupted", "may have run")
			server.WantCount(testserver.Cancelled, 1)
		})
	}
}

func TestASecondInterruptEndsACommandThatIsStuck(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{})
	cmd := w.Command("mcp", "call", "db", "slow")
	cmd.Stderr = fullPipe(t) // Reporting the first interrupt will block.
	call := w.StartCommand(cmd)
	server.Await(testserver.Waiting, 1)

	call.Signal(syscall.SIGINT)
	server.Await(testserver.Cancelled, 1)
	call.Signal(syscall.SIGINT)
	call.Wait().WantExit(primetest.ExitInterrupted)
	w.WantNoProcesses()
}

// fullPipe returns the writing end of a pipe that has no room and that nobody reads.
func fullPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	primetest.Check(t, err)
	t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	fd := int(writer.Fd())
	primetest.Check(t, syscall.SetNonblock(fd, true))
	for err == nil {
		_, err = syscall.Write(fd, make([]byte, 512))
	}
	primetest.Check(t, syscall.SetNonblock(fd, false))
	return writer
}
