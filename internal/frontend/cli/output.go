package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// An output is stdout, which carries a command's data and nothing else. It is
// buffered. The buffer remembers a failed write, and flush reports it.
type output struct {
	buffer *bufio.Writer
	tty    bool
	// json is set if the user asked for data and errors as JSON.
	json bool
}

func newOutput(ctx context.Context) *output {
	return &output{
		buffer: bufio.NewWriterSize(abandonableWriter{ctx, os.Stdout}, 32<<10),
		tty:    isTerminal(os.Stdout),
	}
}

// printf writes as it is told to: clean any text from a server first.
func (o *output) printf(format string, args ...any) { fmt.Fprintf(o.buffer, format, args...) }

func (o *output) write(data []byte) { _, _ = o.buffer.Write(data) }

// flush writes out the buffer. A reader that has closed the pipe is not a failure.
func (o *output) flush() error {
	if err := o.buffer.Flush(); err != nil && !system.IsBrokenPipe(err) {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// printJSON prints one of our own values. It returns nil, for a command to return.
func (o *output) printJSON(value any) error { return o.printRaw(encode(value)) }

// printRaw prints JSON: byte for byte into a pipe, indented and safe on a terminal.
func (o *output) printRaw(raw []byte) error {
	if o.tty {
		var indented bytes.Buffer
		if err := json.Indent(&indented, raw, "", "  "); err != nil {
			return fmt.Errorf("the reply is not JSON: %w", err)
		}
		raw = termtext.JSON(bytes.TrimSpace(indented.Bytes()))
	}
	o.write(raw)
	o.printf("\n")
	return nil
}

// printText prints a server's text and ends its last line. On a terminal it drops control codes.
func (o *output) printText(text string) {
	if o.tty {
		text = termtext.Clean(text)
	}
	// The bytes are only read, so a large result need not be copied.
	o.write(unsafe.Slice(unsafe.StringData(text), len(text)))
	if text != "" && !strings.HasSuffix(text, "\n") {
		o.printf("\n")
	}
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
