package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/textfile"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func outputFlag() urfave.Flag { return argv.Text("output", "write the result to `FILE`", "o") }

// An outputFile is the target of --output.
type outputFile struct {
	path string
	// existing is what the path already named, open for writing, or nil.
	existing *os.File
}

// openOutput checks that path can be written, so that a bad path costs no call.
// It changes nothing there. It returns nil if the result goes to stdout.
func openOutput(ctx context.Context, path string) (*outputFile, error) {
	if path == "" || path == "-" {
		return nil, nil
	}
	file := &outputFile{path: path}
	probe, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, system.Private)
	if err == nil {
		err = cmp.Or(probe.Close(), os.Remove(path))
	} else if errors.Is(err, fs.ErrExist) {
		// Opening a named pipe waits for its reader.
		file.existing, err = abandonable(ctx, 0, func() (*os.File, error) {
			return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, system.Private)
		})
	}
	switch {
	case err == nil:
		return file, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, usageError(fmt.Sprintf("cannot write %s: %v; nothing was sent", path, textfile.WithoutPath(err)), "Give --output a file that you can write.")
	}
}

// replace makes data the file's content. If it fails, a regular file keeps its old content.
func (f *outputFile) replace(data []byte) error {
	if f.existing == nil {
		return system.Replace(f.path, data, system.Private)
	}
	info, err := f.existing.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return writeStream(f.existing, data)
	}
	if target, ok := system.Replaceable(f.path, info); ok {
		err := system.Replace(target, data, info.Mode().Perm())
		// The directory may be closed to us, or the file may be a mount point.
		_, cannotRename := errors.AsType[*os.LinkError](err)
		if !cannotRename && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return cmp.Or(overwrite(f.existing, info.Size(), data), f.existing.Close())
}

// overwrite changes a file in place. It first writes the part beyond the old
// end, so that a full disk fails the write before any old byte has changed.
func overwrite(file *os.File, oldSize int64, data []byte) error {
	shared := min(oldSize, int64(len(data)))
	if _, err := file.WriteAt(data[shared:], shared); err != nil {
		return cmp.Or(file.Truncate(oldSize), err)
	}
	if _, err := file.WriteAt(data[:shared], 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(data)))
}

// writeStream writes to a pipe or a device. A terminal gets no control codes.
func writeStream(file *os.File, data []byte) error {
	if isTerminal(file) {
		data = []byte(termtext.Clean(string(data)))
	}
	_, err := file.Write(data)
	return cmp.Or(err, file.Close())
}
