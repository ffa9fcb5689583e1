//go:build unix

package system

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// The descriptors of a command's first two ExtraFiles.
const firstFD, secondFD = 3, 4

// PipeToChild returns a pipe that we write to, and a child reads. Our end has deadlines.
func PipeToChild() (ours, theirs *os.File, err error) {
	theirs, ours, err = os.Pipe()
	return ours, theirs, err
}

// PipeFromChild is like [PipeToChild] for the other direction.
func PipeFromChild() (ours, theirs *os.File, err error) { return os.Pipe() }

// PassPipes gives cmd two pipes beside its standard ones. It returns the text by
// which [InheritedPipes] finds them there.
func PassPipes(cmd *exec.Cmd, in, out *os.File) string {
	cmd.ExtraFiles = []*os.File{in, out}
	return fmt.Sprintf("%d,%d", firstFD, secondFD)
}

// InheritedPipes takes over what [PassPipes] gave, and keeps it from our children.
func InheritedPipes(text string) (in, out *os.File, ok bool) {
	var inFD, outFD int
	if _, err := fmt.Sscanf(text, "%d,%d", &inFD, &outFD); err != nil || !isPipe(inFD) || !isPipe(outFD) {
		return nil, nil, false
	}
	return adoptPipe(inFD), adoptPipe(outFD), true
}

func isPipe(fd int) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(fd, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFIFO
}

func adoptPipe(fd int) *os.File {
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // Deadlines and Close work only on such a file.
	return os.NewFile(uintptr(fd), "the pipe to the host")
}

// HandOver starts cmd as [Detach] does, and shares a lock and a private listener
// with it. The program calls [TakeOver].
func HandOver(cmd *exec.Cmd, lock *Lock, listener net.Listener) error {
	socket, err := listener.(*net.UnixListener).File()
	if err != nil {
		return err
	}
	defer socket.Close()
	cmd.ExtraFiles = []*os.File{lock.file, socket}
	// It would otherwise hold for hours a pipe or a lock file that our parent left open.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	if err := Detach(cmd); err != nil {
		return err
	}
	lock.nameHolder(cmd.Process.Pid)
	return nil
}

// TakeOver returns what [HandOver] passed, or no lock if this process was not given the one at lockPath.
func TakeOver(lockPath string) (*Lock, net.Listener, error) {
	var passed, wanted syscall.Stat_t
	found := syscall.Fstat(firstFD, &passed) == nil && syscall.Stat(lockPath, &wanted) == nil
	if !found || passed.Dev != wanted.Dev || passed.Ino != wanted.Ino {
		return nil, nil, nil
	}
	syscall.CloseOnExec(firstFD) // A server must not keep the lock after we are gone.
	socket := os.NewFile(secondFD, "listener")
	defer socket.Close()
	listener, err := net.FileListener(socket)
	return &Lock{os.NewFile(firstFD, lockPath)}, listener, err
}
