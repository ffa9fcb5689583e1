package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/termtext"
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
	probe, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = cmp.Or(probe.Close(), os.Remove(path))
	} else if errors.Is(err, fs.ErrExist) {
		// Opening a named pipe waits for its reader.
		file.existing, err = abandonable(ctx, 0, func() (*os.File, error) {
			return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
		})
	}
	switch {
	case err == nil:
		return file, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, usageError(fmt.Sprintf("cannot write %s: %v; nothing was sent", path, withoutPath(err)), "Give --output a file that you can write.")
	}
}

// replace makes data the file's content. If it fails, a regular file keeps its old content.
func (f *outputFile) replace(data []byte) error {
	if f.existing == nil {
		return swapIn(f.path, data, 0o600)
	}
	info, err := f.existing.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return writeStream(f.existing, data)
	}
	if target, ok := swappable(f.path, info); ok {
		err := swapIn(target, data, info.Mode().Perm())
		// The directory may be closed to us, or the file may be a mount point.
		_, cannotRename := errors.AsType[*os.LinkError](err)
		if !cannotRename && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return cmp.Or(overwrite(f.existing, info.Size(), data), f.existing.Close())
}

// swappable returns the file's real path, if a new file there would serve as
// well. It would not for a file with other names or another owner, or for one
// that is named by a descriptor, as /dev/stdout is.
func swappable(path string, info fs.FileInfo) (target string, ok bool) {
	if strings.HasPrefix(path, "/dev/std") || filepath.Base(filepath.Dir(path)) == "fd" {
		return "", false
	}
	target, err := filepath.EvalSymlinks(path)
	return target, err == nil && isOursAlone(info)
}

// swapIn writes a new file beside path, and renames it into place.
func swapIn(path string, data []byte, mode fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".prime-*")
	if err != nil {
		return err
	}
	_ = temp.Chmod(mode) // Some file systems have no modes.
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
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
