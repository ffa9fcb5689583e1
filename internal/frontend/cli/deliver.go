package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// A delivery gives a result to the user: on stdout, in the file that --output
// names, and in temporary files for blocks that fit neither.
type delivery struct {
	ctx     context.Context
	out     *output
	notes   *notes
	cleanup *cleanup

	// saveDir holds the blocks that have been saved.
	saveDir string
	saved   int
}

func outputFlag() urfave.Flag { return argv.Text("output", "write the result to `FILE`", "o") }

// An outputFile is the target of --output. It is opened before the call, so that
// a bad path costs nothing, and is not changed until there is a result.
type outputFile struct {
	*os.File
	written bool
}

// openOutput returns nil if the result goes to stdout.
func (d *delivery) openOutput(path string) (*outputFile, error) {
	if path == "" || path == "-" {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	created := err == nil
	if errors.Is(err, fs.ErrExist) {
		// Opening a named pipe waits for its reader.
		file, err = abandonable(d.ctx, 0, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600) })
	}
	if d.ctx.Err() != nil && err != nil {
		return nil, err
	} else if err != nil {
		return nil, usageError(fmt.Sprintf("cannot write %s: %v; nothing was sent", path, withoutPath(err)), "Give --output a file that you can write.")
	}
	output := &outputFile{File: file}
	d.cleanup.add(func() error {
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
func (d *delivery) deliver(file *outputFile, data []byte) (err error) {
	if file != nil {
		_, err = abandonable(d.ctx, 2*time.Second, func() (any, error) { return nil, file.replace(data) })
		if file.written = err == nil; file.written {
			d.notes.notef("Wrote %s to %s", termtext.Count(len(data), "byte"), file.Name())
			return nil
		}
		err = fmt.Errorf("cannot write %s: %w; the result went to stdout", file.Name(), withoutPath(err))
	}
	if d.out.tty {
		d.out.printText(string(data))
	} else {
		d.out.write(data)
	}
	return err
}

func (d *delivery) deliverJSON(file *outputFile, raw []byte) error {
	if file == nil {
		return d.out.printRaw(raw)
	}
	return d.deliver(file, raw)
}

func (d *delivery) deliverText(file *outputFile, text string) error {
	if file != nil {
		return d.deliver(file, []byte(text))
	}
	d.out.printText(text)
	return nil
}
