//go:build unix

package primetest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Keys, as a terminal sends them.
const (
	Enter = "\r"
	Tab   = "\t"
	Esc   = "\x1b[27u" // A bare ESC would be read as Alt with the key after it.
	Up    = "\x1b[A"
	Down  = "\x1b[B"
	Right = "\x1b[C"
	Left  = "\x1b[D"
	CtrlC = "\x03"
	CtrlD = "\x04"
	CtrlN = "\x0e"
	CtrlU = "\x15"
	CtrlY = "\x19"
	CtrlZ = "\x1a"
)

// Paste returns what a terminal sends when the user pastes text.
func Paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// A Terminal is a command in an 80x24 pseudo-terminal. [Terminal.Expect] follows
// a command that prints line after line, and [Terminal.See] one that draws a screen.
type Terminal struct {
	*Process
	keyboard *os.File
	drained  chan struct{}
	expected int // how much of the transcript Expect has passed

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      []byte
}

// Terminal starts prime in a terminal.
func (w *World) Terminal(args ...string) *Terminal {
	w.t.Helper()
	return w.StartInTerminal(w.Command(args...))
}

// StartInTerminal starts cmd in a terminal, which takes the place of whichever
// of its outputs are unset.
func (w *World) StartInTerminal(cmd *exec.Cmd) *Terminal {
	w.t.Helper()
	keyboard, device, err := pty.Open()
	Check(w.t, err)
	defer device.Close()
	Check(w.t, pty.Setsize(keyboard, &pty.Winsize{Cols: 80, Rows: 24}))

	cmd.Stdin = device
	if cmd.Stdout == nil {
		cmd.Stdout = device
	}
	if cmd.Stderr == nil {
		cmd.Stderr = device
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term := &Terminal{
		Process:  w.StartCommand(cmd),
		keyboard: keyboard,
		drained:  make(chan struct{}),
		emulator: vt.NewEmulator(80, 24),
	}
	go term.display()
	go term.answerQueries()
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("the screen:\n%s", term.Screen())
		}
		keyboard.Close()
		term.emulator.InputPipe().(io.Closer).Close()
	})
	return term
}

func (term *Terminal) display() {
	defer close(term.drained)
	buffer := make([]byte, 32<<10)
	for {
		n, err := term.keyboard.Read(buffer)
		term.mu.Lock()
		term.raw = append(term.raw, buffer[:n]...)
		_, _ = term.emulator.Write(buffer[:n])
		term.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// answerQueries passes on the emulator's replies, such as its background colour.
func (term *Terminal) answerQueries() {
	_, _ = io.Copy(term.keyboard, term.emulator)
	// The emulator blocks on a reply that nobody reads.
	_, _ = io.Copy(io.Discard, term.emulator)
}

// Raw returns every byte that the command has written.
func (term *Terminal) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return string(term.raw)
}

// Transcript returns all that the command has written, without control codes.
func (term *Terminal) Transcript() string {
	return strings.ReplaceAll(ansi.Strip(term.Raw()), "\r\n", "\n")
}

// Screen returns the text that the terminal shows now.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// Resize changes the size of the terminal.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(width, height)
	Check(term.t, pty.Setsize(term.keyboard, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// Press types keys.
func (term *Terminal) Press(keys ...string) *Terminal {
	term.t.Helper()
	_, err := term.keyboard.WriteString(strings.Join(keys, ""))
	Check(term.t, err)
	return term
}

// See waits until the screen has shown each of parts.
func (term *Terminal) See(parts ...string) *Terminal {
	term.t.Helper()
	for _, part := range parts {
		term.await(part, term.Screen)
	}
	return term
}

// Expect waits for each of parts in the transcript, after those already expected.
func (term *Terminal) Expect(parts ...string) *Terminal {
	term.t.Helper()
	rest := func() string { return term.Transcript()[term.expected:] }
	for _, part := range parts {
		term.await(part, rest)
		term.expected += strings.Index(rest(), part) + len(part)
	}
	return term
}

// Answer waits for a prompt and types a line.
func (term *Terminal) Answer(prompt, reply string) *Terminal {
	term.t.Helper()
	return term.Expect(prompt).Press(reply + "\n")
}

// WantExit waits for the command and its output to end, and checks its exit code.
func (term *Terminal) WantExit(code int) *Terminal {
	term.t.Helper()
	exit := term.Wait().Exit
	Receive(term.t, "the end of the terminal's output", term.drained)
	if exit != code {
		term.t.Fatalf("exit %d, want %d:\n%s", exit, code, excerpt(term.Transcript()))
	}
	return term
}

// await waits until text holds part. It gives up at once if the command has ended.
func (term *Terminal) await(part string, text func() string) {
	term.t.Helper()
	var found bool
	Eventually(term.t, "the terminal to show "+part, func() bool {
		ended := isClosed(term.drained)
		found = strings.Contains(text(), part)
		return found || ended
	})
	if !found {
		term.t.Fatalf("the command ended without showing %q:\n%s", part, excerpt(term.Transcript()))
	}
}
