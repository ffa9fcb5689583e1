package system

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

const pipePrefix, pipeBuffer = `\\.\pipe\prime-`, 64 << 10

func newPipeName() string { return pipePrefix + rand.Text() }

// PipeToChild returns a pipe that we write to, and a child reads. Our end has deadlines.
func PipeToChild() (ours, theirs *os.File, err error) {
	return childPipe(windows.PIPE_ACCESS_OUTBOUND, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES)
}

// PipeFromChild is like [PipeToChild] for the other direction.
func PipeFromChild() (ours, theirs *os.File, err error) {
	return childPipe(windows.PIPE_ACCESS_INBOUND, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES)
}

// childPipe makes a named pipe, since only that has deadlines. The child's end blocks, as
// programs expect. There is room for one client, so nobody else has it if we do.
func childPipe(direction, theirAccess uint32) (ours, theirs *os.File, err error) {
	name := windows.StringToUTF16Ptr(newPipeName())
	server, err := windows.CreateNamedPipe(name, direction|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, pipeBuffer, pipeBuffer, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	client, err := windows.CreateFile(name, theirAccess, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(server)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(server), "pipe"), os.NewFile(uintptr(client), "pipe"), nil
}

func enlargePipe(uintptr) {}

// pass lets cmd inherit two handles, which keep their numbers there. os/exec gives
// a child only the handles that are listed for it.
func pass(cmd *exec.Cmd, first, second uintptr) string {
	for _, handle := range []uintptr{first, second} {
		// If this fails, so does the start.
		_ = windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
		attributes(cmd).AdditionalInheritedHandles = append(attributes(cmd).AdditionalInheritedHandles, syscall.Handle(handle))
	}
	return fmt.Sprintf("%d,%d", first, second)
}

// adopt keeps an inherited handle from our children. It reports whether the handle is of that kind.
func adopt(handle windows.Handle, kind uint32) bool {
	found, _ := windows.GetFileType(handle)
	return found == kind && windows.SetHandleInformation(handle, windows.HANDLE_FLAG_INHERIT, 0) == nil
}

// PassPipes gives cmd two pipes beside its standard ones. It returns the text by
// which [InheritedPipes] finds them there.
func PassPipes(cmd *exec.Cmd, in, out *os.File) string { return pass(cmd, in.Fd(), out.Fd()) }

// InheritedPipes takes over what [PassPipes] gave, and keeps it from our children.
func InheritedPipes(text string) (in, out *os.File, ok bool) {
	var first, second windows.Handle
	_, err := fmt.Sscanf(text, "%d,%d", &first, &second)
	if err != nil || !adopt(first, windows.FILE_TYPE_PIPE) || !adopt(second, windows.FILE_TYPE_PIPE) {
		return nil, nil, false
	}
	const name = "the pipe to the host"
	return os.NewFile(uintptr(first), name), os.NewFile(uintptr(second), name), true
}

// handOverVariable holds the handles of a lock and a listener, and the listener's address.
const handOverVariable = "PRIME_HANDED_OVER"

// HandOver starts cmd as [Detach] does, and shares a lock and a private listener
// with it. The program calls [TakeOver].
func HandOver(cmd *exec.Cmd, lock *Lock, listener net.Listener) error {
	pipe := listener.(*pipeListener)
	handles := pass(cmd, lock.file.Fd(), uintptr(pipe.waiting))
	cmd.Env = append(cmd.Environ(), fmt.Sprintf("%s=%s,%s", handOverVariable, handles, pipe.address))
	if err := Detach(cmd); err != nil {
		return err
	}
	lock.nameHolder(cmd.Process.Pid)
	return nil
}

// TakeOver returns what [HandOver] passed, or no lock if this process was not given one.
func TakeOver(lockPath string) (*Lock, net.Listener, error) {
	var file, pipe windows.Handle
	var address string
	_, err := fmt.Sscanf(os.Getenv(handOverVariable), "%d,%d,%s", &file, &pipe, &address)
	_ = os.Unsetenv(handOverVariable) // It would mislead our children.
	if err != nil || !adopt(file, windows.FILE_TYPE_DISK) || !adopt(pipe, windows.FILE_TYPE_PIPE) {
		return nil, nil, nil
	}
	listener, err := newPipeListener(pipeAddress(address), pipe)
	return &Lock{os.NewFile(uintptr(file), lockPath)}, listener, err
}
