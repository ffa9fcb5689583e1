package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// lines delivers the lines of stdin, and is closed at its end.
func (inv *invocation) lines() <-chan string {
	if inv.typed == nil {
		typed := make(chan string)
		inv.typed = typed
		go func() {
			defer close(typed)
			scanner := bufio.NewScanner(os.Stdin)
			scanner.Buffer(nil, 1<<20)
			for scanner.Scan() {
				typed <- scanner.Text()
			}
		}()
	}
	return inv.typed
}

// ask prompts on stderr and returns the reply, or io.EOF.
func (inv *invocation) ask(ctx context.Context, prompt string) (string, error) {
	_ = inv.out.Flush() // A failure is remembered, and reported at the end.
	inv.status.above(termtext.Clean(prompt))
	select {
	case line, ok := <-inv.lines():
		if ok {
			return line, nil
		}
		inv.status.above("\n")
		return "", io.EOF
	case <-ctx.Done():
		inv.status.above("\n")
		return "", ctx.Err()
	}
}

// confirm asks a question whose answer is no unless the person says yes. Check
// inv.interactive first.
func (inv *invocation) confirm(question string) (bool, error) {
	reply, _ := inv.ask(inv.ctx, question+" [y/N] ")
	return isYes(reply), inv.ctx.Err()
}

func isYes(reply string) bool {
	reply = strings.ToLower(strings.TrimSpace(reply))
	return reply == "y" || reply == "yes"
}

// readFile reads a text file, or stdin if path is "-", as any byte-order mark says.
// It stops once no message could hold the data, as the input may have no end.
func (inv *invocation) readFile(path string) ([]byte, error) {
	const pastAnyMessage = 65 << 20
	return abandonable(inv.ctx, 0, func() (data []byte, err error) {
		file := os.Stdin
		if path != "-" {
			// The shell leaves ~ alone after "@" or "@=".
			name, _ := tilde.Expand(path)
			if file, err = os.Open(name); err != nil {
				return nil, err
			}
			defer file.Close()
		}
		text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
		if data, err = io.ReadAll(io.LimitReader(text, pastAnyMessage)); len(data) == pastAnyMessage {
			return nil, errors.New("it is over the limit of 64 MiB for one message")
		}
		return data, err
	})
}

// foregroundLines is lines, or nil in a background job, which reading the
// terminal would stop.
func (inv *invocation) foregroundLines() <-chan string {
	if group, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP); err == nil && group != syscall.Getpgrp() {
		return nil
	}
	return inv.lines()
}
