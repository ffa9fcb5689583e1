//go:build unix

package system

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

const shortTimeout = 1500 * time.Millisecond

// TestMain also plays the process that the tests suspend.
func TestMain(m *testing.M) {
	input := bufio.NewScanner(os.Stdin)
	switch os.Getenv("SUSPEND_ROLE") {
	case "hold":
		CatchSuspension()
		release := HoldSuspension()
		fmt.Println("holding")
		for !isWanted() {
			time.Sleep(time.Millisecond)
		}
		fmt.Println("still running")
		release()
		input.Scan()
	case "wait":
		ctx, cancel := WithTimeout(context.Background(), shortTimeout)
		defer cancel()
		fmt.Println("waiting")
		input.Scan()
		time.Sleep(50 * time.Millisecond) // The reply takes a moment to get through.
		fmt.Println(ctx.Err())
	default:
		os.Exit(m.Run())
	}
}

func isWanted() bool {
	suspension.Lock()
	defer suspension.Unlock()
	return suspension.wanted
}

type child struct {
	*testing.T
	process *os.Process
	input   io.WriteCloser
	output  *bufio.Scanner
}

func start(t *testing.T, role string) *child {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env = append(os.Environ(), "SUSPEND_ROLE="+role)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	return &child{t, cmd.Process, input, bufio.NewScanner(output)}
}

func (c *child) wantLine(want string) {
	c.Helper()
	if !c.output.Scan() || c.output.Text() != want {
		c.Fatalf("got %q, want %q", c.output.Text(), want)
	}
}

func (c *child) signal(signal syscall.Signal) {
	c.Helper()
	if err := c.process.Signal(signal); err != nil {
		c.Fatal(err)
	}
}

func (c *child) wantStopped() {
	c.Helper()
	var status syscall.WaitStatus
	_, err := syscall.Wait4(c.process.Pid, &status, syscall.WUNTRACED, nil)
	if err != nil || status.Exited() || status.Signaled() {
		c.Fatalf("the process did not stop: status %#x, %v", status, err)
	}
}

func TestCtrlZWaitsForAHold(t *testing.T) {
	c := start(t, "hold")
	c.wantLine("holding")
	c.signal(syscall.SIGTSTP)
	c.wantLine("still running")
	c.wantStopped()
}

func TestReplyBeatsATimeoutThatPassedDuringAStop(t *testing.T) {
	c := start(t, "wait")
	c.wantLine("waiting")
	c.signal(syscall.SIGSTOP)
	c.wantStopped()
	fmt.Fprintln(c.input, "the reply")
	time.Sleep(shortTimeout + 2*late) // the length of the stop
	c.signal(syscall.SIGCONT)
	c.wantLine("<nil>")
}

func TestTimeoutIsExactWithoutAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := WithTimeout(t.Context(), shortTimeout)
		defer cancel()
		<-ctx.Done()
		if !errors.Is(context.Cause(ctx), context.DeadlineExceeded) || time.Since(start) != shortTimeout {
			t.Errorf("got %v after %s", context.Cause(ctx), time.Since(start))
		}
	})
}
