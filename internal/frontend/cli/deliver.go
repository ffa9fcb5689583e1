package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	"unsafe"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func outputFlag() urfave.Flag { return argv.Text("output", "write the result to `FILE`", "o") }

// An outputFile is the target of --output. It is opened before the call, so that
// a bad path costs nothing, and is not changed until there is a result.
type outputFile struct {
	*os.File
	written bool
}

// openOutput returns nil if the result goes to stdout.
func (inv *invocation) openOutput() (*outputFile, error) {
	path := inv.flags.String("output")
	if path == "" || path == "-" {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	created := err == nil
	if errors.Is(err, fs.ErrExist) {
		// Opening a named pipe waits for its reader.
		file, err = abandonable(inv.ctx, 0, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600) })
	}
	if inv.ctx.Err() != nil && err != nil {
		return nil, err
	} else if err != nil {
		return nil, usageError(fmt.Sprintf("cannot write %s: %v; nothing was sent", path, withoutPath(err)), "Give --output a file that you can write.")
	}
	output := &outputFile{File: file}
	inv.onClose(func() error {
		if created && !output.written {
			return os.Remove(path)
		}
		return nil
	})
	return output, nil
}

func (f *outputFile) replace(data []byte) error {
	info, err := f.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = f.Truncate(0)
	} else if term.IsTerminal(int(f.Fd())) {
		data = []byte(termtext.Clean(string(data)))
	}
	if err == nil {
		_, err = f.Write(data)
	}
	return cmp.Or(err, f.Close())
}

// deliver writes data, byte for byte, to the file or else to stdout. If the file
// fails, stdout gets the data: a call cannot be made again to get it back.
func (inv *invocation) deliver(file *outputFile, data []byte) (err error) {
	if file != nil {
		_, err = abandonable(inv.ctx, 2*time.Second, func() (any, error) { return nil, file.replace(data) })
		if file.written = err == nil; file.written {
			inv.notef("Wrote %s to %s", termtext.Count(len(data), "byte"), file.Name())
			return nil
		}
		err = fmt.Errorf("cannot write %s: %w; the result went to stdout", file.Name(), withoutPath(err))
	}
	if inv.stdoutTTY {
		inv.printText(string(data))
	} else {
		_, _ = inv.out.Write(data) // A failure is remembered, and reported at the end.
	}
	return err
}

func (inv *invocation) deliverJSON(file *outputFile, raw []byte) error {
	if file == nil {
		return inv.printRaw(raw)
	}
	return inv.deliver(file, raw)
}

func (inv *invocation) deliverText(file *outputFile, text string) error {
	if file != nil {
		return inv.deliver(file, []byte(text))
	}
	inv.printText(text)
	return nil
}

// printText prints a server's text, and ends its last line. Only a terminal loses control codes.
func (inv *invocation) printText(text string) {
	if inv.stdoutTTY {
		text = termtext.Clean(text)
	}
	// The bytes are only read, so a large result need not be copied.
	_, _ = inv.out.Write(unsafe.Slice(unsafe.StringData(text), len(text)))
	if text != "" && !strings.HasSuffix(text, "\n") {
		inv.printf("\n")
	}
}
