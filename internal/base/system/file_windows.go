package system

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	// busyTime is how long we wait for a program that has a file open, such as a virus scanner.
	busyTime = 2 * time.Second
)

// open is CreateFile for a file or a directory. What it creates is private.
func open(path string, access, share, disposition, flags uint32) (*os.File, error) {
	name, nameErr := windows.UTF16PtrFromString(longPath(path))
	security, securityErr := userOnly(notInherited)
	if err := cmp.Or(nameErr, securityErr); err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	handle, err := windows.CreateFile(name, access, share, security, disposition, flags|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// longPath returns path in the form that has no limit of 260 characters.
func longPath(path string) string {
	full, err := filepath.Abs(path)
	switch {
	case err != nil, strings.HasPrefix(full, `\\?\`), strings.HasPrefix(full, `\\.\`):
		return path
	case strings.HasPrefix(full, `\\`):
		return `\\?\UNC` + full[1:]
	}
	return `\\?\` + full
}

// isBusy reports whether err may pass. Windows denies access to a file that is
// being deleted, and to a rename over one that is open.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// whileBusy repeats try while another program is in its way, for at most busyTime.
func whileBusy(try func() error) error {
	for deadline := time.Now().Add(busyTime); ; time.Sleep(time.Millisecond + rand.N(10*time.Millisecond)) {
		if err := try(); !isBusy(err) || time.Now().After(deadline) {
			return err
		}
	}
}

// openLocked opens path as its only writer. Unlike a lock by LockFileEx, that
// passes to a child with the handle, and leaves the file readable.
func openLocked(path string, isDir bool) (file *os.File, err error) {
	disposition := uint32(windows.OPEN_ALWAYS)
	if isDir {
		disposition = windows.OPEN_EXISTING
	}
	err = whileBusy(func() error {
		const access, share = windows.GENERIC_READ | windows.GENERIC_WRITE, shareAll &^ windows.FILE_SHARE_WRITE
		file, err = open(path, access, share, disposition, windows.FILE_FLAG_OPEN_REPARSE_POINT)
		if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return ErrLocked
		}
		return err
	})
	return file, err
}

func createPrivate(path string) (*os.File, error) {
	return open(path, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, shareAll, windows.CREATE_NEW, windows.FILE_FLAG_OPEN_REPARSE_POINT)
}

// replaceFile renames draft to path. Windows refuses that while any program has path
// open. If one keeps it so, the content still gets there, though not in one step.
func replaceFile(draft, path string) error {
	err := whileBusy(func() error { return os.Rename(draft, path) })
	if !isBusy(err) || !isFile(path) {
		return err
	}
	file, openErr := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(openErr, windows.ERROR_SHARING_VIOLATION) && replaceRunning(draft, path) {
		return nil
	}
	if openErr != nil {
		return err
	}
	defer file.Close()
	data, err := os.ReadFile(draft)
	if err == nil {
		_, err = file.Write(data)
	}
	if err != nil {
		return err
	}
	return cmp.Or(file.Truncate(int64(len(data))), file.Sync())
}

// replaceRunning moves path aside for draft. A running program can be renamed,
// though not written or deleted. [Settle] removes it once it has ended.
func replaceRunning(draft, path string) bool {
	aside := draftName(path)
	if os.Rename(path, aside) != nil {
		return false
	}
	if os.Rename(draft, path) != nil {
		_ = os.Rename(aside, path) // Nothing better is left to try.
		return false
	}
	Settle(path)
	return true
}

// OpenWithoutWaiting opens path for reading, and leaves others free to remove it.
func OpenWithoutWaiting(path string) (file *os.File, err error) {
	err = whileBusy(func() error {
		file, err = open(path, windows.GENERIC_READ, shareAll, windows.OPEN_EXISTING, 0)
		return err
	})
	return file, err
}

// CheckWritable says why this user cannot write to path.
func CheckWritable(path string) error {
	file, err := open(path, windows.GENERIC_WRITE, shareAll, windows.OPEN_EXISTING, 0)
	if err != nil {
		return errors.Unwrap(err)
	}
	return file.Close()
}

// MakeMarkedDir makes a directory that stays empty, and that [IsMarkedDir] can tell from any other program's.
// The mark is the hidden attribute, which only NtCreateFile sets in the same step.
func MakeMarkedDir(path string) error {
	name, err := windows.NewNTUnicodeString(`\??\` + longPath(path)[len(`\\?\`):])
	if err != nil {
		return err
	}
	object := &windows.OBJECT_ATTRIBUTES{ObjectName: name, Attributes: windows.OBJ_CASE_INSENSITIVE}
	object.Length = uint32(unsafe.Sizeof(*object))
	var handle windows.Handle
	err = windows.NtCreateFile(&handle, windows.FILE_GENERIC_READ, object, &windows.IO_STATUS_BLOCK{}, nil,
		windows.FILE_ATTRIBUTE_HIDDEN, shareAll, windows.FILE_CREATE, windows.FILE_DIRECTORY_FILE, 0, 0)
	status, failed := errors.AsType[windows.NTStatus](err)
	switch {
	case !failed:
		return windows.CloseHandle(handle)
	case status == windows.STATUS_DELETE_PENDING:
		return &fs.PathError{Op: "mkdir", Path: path, Err: fs.ErrExist}
	}
	return &fs.PathError{Op: "mkdir", Path: path, Err: status.Errno()}
}

// IsMarkedDir reports whether [MakeMarkedDir] made a directory.
func IsMarkedDir(info fs.FileInfo) bool {
	return info.Sys().(*syscall.Win32FileAttributeData).FileAttributes&windows.FILE_ATTRIBUTE_HIDDEN != 0
}

// Replaceable returns a file's real path, if a new file there would serve as well.
// It would not for a file with other names, and cannot for one that is kept open.
func Replaceable(path string, _ fs.FileInfo) (target string, ok bool) {
	file, err := open(path, windows.DELETE|windows.FILE_READ_ATTRIBUTES, shareAll, windows.OPEN_EXISTING, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	infoErr := windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	target, err = LinkTarget(path)
	return target, err == nil && infoErr == nil && info.NumberOfLinks == 1
}

// OpenLog opens a private file for [Append], and leaves others free to remove it.
func OpenLog(path string) (*os.File, error) {
	return open(path, windows.GENERIC_READ|windows.GENERIC_WRITE, shareAll, windows.OPEN_ALWAYS, 0)
}

// Append adds data to the end of a log in one piece, whoever else is writing to it.
// Windows does not promise that of a plain write, so writers lock a byte that no reader reaches.
func Append(log *os.File, data []byte) error {
	handle, far := windows.Handle(log.Fd()), &windows.Overlapped{OffsetHigh: 1 << 16}
	if err := windows.LockFileEx(handle, windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, far); err != nil {
		return err
	}
	_, err := log.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = log.Write(data)
	}
	return cmp.Or(err, windows.UnlockFileEx(handle, 0, 1, 0, far))
}

// FileIdentity tells one file from another, and from its own earlier content, without reading it.
func FileIdentity(info fs.FileInfo) string {
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	return fmt.Sprintf("%x-%x-%x", created.Nanoseconds(), info.Size(), info.ModTime().UnixNano())
}

// A Stamp identifies one state of a file.
type Stamp struct {
	index, size      [2]uint32
	written, changed windows.Filetime
}

// SettledStamp returns file's stamp. It returns zero if the file changed so
// recently that another change could get the same time.
func SettledStamp(file *os.File) Stamp {
	const tick = 3 * time.Second // FAT counts in twos of seconds.
	var info windows.ByHandleFileInformation
	var basic struct { // FILE_BASIC_INFO
		_, _, _, changed windows.Filetime
		_                uint64
	}
	handle := windows.Handle(file.Fd())
	infoErr := windows.GetFileInformationByHandle(handle, &info)
	basicErr := windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	last := time.Unix(0, max(info.LastWriteTime.Nanoseconds(), basic.changed.Nanoseconds()))
	if infoErr != nil || basicErr != nil || time.Since(last) < tick {
		return Stamp{}
	}
	return Stamp{
		index: [2]uint32{info.FileIndexHigh, info.FileIndexLow}, size: [2]uint32{info.FileSizeHigh, info.FileSizeLow},
		written: info.LastWriteTime, changed: basic.changed,
	}
}

// IsBrokenPipe reports whether a write failed because its reader has gone.
func IsBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_PIPE_NOT_CONNECTED)
}

// IsMissing reports whether a path names nothing, even if a file stands where it needs a directory.
func IsMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
