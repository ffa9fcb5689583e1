package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// printf writes to stdout. Text from a server must have been cleaned.
func (inv *invocation) printf(format string, args ...any) { fmt.Fprintf(inv.out, format, args...) }

// notef writes a line to stderr, without any control codes that it holds.
func (inv *invocation) notef(format string, args ...any) {
	_ = inv.out.Flush() // A failure is remembered, and reported at the end.
	inv.status.above(termtext.Clean(fmt.Sprintf(format, args...)) + "\n")
}

// flush writes out stdout. A reader that has seen enough is no failure.
func (inv *invocation) flush() error {
	if err := inv.out.Flush(); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// printJSON prints one of our own values. It returns nil, for a command to return.
func (inv *invocation) printJSON(value any) error { return inv.printRaw(encode(value)) }

// printRaw prints JSON: byte for byte into a pipe, indented and safe on a terminal.
func (inv *invocation) printRaw(raw []byte) error {
	if inv.stdoutTTY {
		var indented bytes.Buffer
		if err := json.Indent(&indented, raw, "", "  "); err != nil {
			return fmt.Errorf("the reply is not JSON: %w", err)
		}
		raw = termtext.JSON(bytes.TrimSpace(indented.Bytes()))
	}
	_, _ = inv.out.Write(raw) // A failure is remembered, and reported at the end.
	inv.printf("\n")
	return nil
}

// encode marshals a value that cannot fail to.
func encode(value any) []byte {
	raw, _ := plainjson.Marshal(value)
	return raw
}

// jsonArray joins JSON values without re-encoding them.
func jsonArray[T ~[]byte](values []T) []byte {
	array := []byte{'['}
	for i, value := range values {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, value...)
	}
	return append(array, ']')
}

// abandonable runs work that may block for ever on another program, such as the
// far end of a pipe, and gives it up if it outlasts ctx by more than grace.
func abandonable[T any](ctx context.Context, grace time.Duration, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return result, err
	case <-time.After(grace):
		return none, ctx.Err()
	}
}

// An abandonableWriter keeps a reader that has stalled from making us deaf to signals.
type abandonableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (a abandonableWriter) Write(p []byte) (int, error) {
	return abandonable(a.ctx, 500*time.Millisecond, func() (int, error) { return a.w.Write(p) })
}

// A cleanWriter drops control codes from whole lines, such as a log's.
type cleanWriter struct{ w io.Writer }

func (c cleanWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(c.w, termtext.Clean(string(p)))
	return len(p), err
}
