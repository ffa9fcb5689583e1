package main

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
)

// A terminal is an 80-column pseudo-terminal with one command running in it.
type terminal struct {
	t        *testing.T
	keyboard *os.File
	process  *primetest.Process
	drained  chan struct{}

	mu      sync.Mutex
	written strings.Builder
	seen    int // how much of the plain text earlier expectations have used
}

func startInTerminal(t *testing.T, w *primetest.World, args ...string) *terminal {
	t.Helper()
	return startWithStdout(t, w, nil, args...)
}

// startWithStdout is startInTerminal with stdout redirected, unless it is nil.
func startWithStdout(t *testing.T, w *primetest.World, stdout *os.File, args ...string) *terminal {
	t.Helper()
	keyboard, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	t.Cleanup(func() { keyboard.Close() })
	if err := pty.Setsize(keyboard, &pty.Winsize{Rows: 24, Cols: 80}); err != nil {
		t.Fatal(err)
	}
	cmd := w.Command(append([]string{"mcp"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
	if stdout != nil {
		cmd.Stdout = stdout
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term := &terminal{t: t, keyboard: keyboard, process: w.StartCommand(cmd), drained: make(chan struct{})}
	go term.drain()
	return term
}

func (term *terminal) drain() {
	defer close(term.drained)
	for buffer := make([]byte, 4096); ; {
		n, err := term.keyboard.Read(buffer)
		term.mu.Lock()
		term.written.Write(buffer[:n])
		term.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// raw returns all that was written to the terminal, with its control codes.
func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.written.String()
}

func (term *terminal) text() string { return strings.ReplaceAll(ansi.Strip(term.raw()), "\r\n", "\n") }

// expect waits for each text in turn, after those already expected.
func (term *terminal) expect(texts ...string) *terminal {
	term.t.Helper()
	for _, want := range texts {
		at := -1
		primetest.Eventually(term.t, "the terminal to show "+want, func() bool {
			ended := false
			select {
			case <-term.drained:
				ended = true
			default:
			}
			at = strings.Index(term.text()[term.seen:], want)
			return at >= 0 || ended
		})
		if at < 0 {
			term.t.Fatalf("the command ended without %q:\n%s", want, term.text())
		}
		term.seen += at + len(want)
	}
	return term
}

func (term *terminal) press(keys string) *terminal {
	term.t.Helper()
	if _, err := term.keyboard.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
	return term
}

func (term *terminal) answer(prompt, reply string) *terminal {
	term.t.Helper()
	return term.expect(prompt).press(reply + "\n")
}

func (term *terminal) wantExit(code int) *terminal {
	term.t.Helper()
	exit := term.process.Wait().Exit
	if <-term.drained; exit != code {
		term.t.Fatalf("exit %d, want %d:\n%s", exit, code, term.text())
	}
	return term
}
