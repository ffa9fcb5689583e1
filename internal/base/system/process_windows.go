package system

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killTime bounds the wait for killed processes to let go of their files.
const killTime = time.Second

// A tree is a program in a job object, which its descendants cannot leave. Windows
// kills the job when its last handle closes, so nothing in it outlives this process.
type tree struct {
	cmd *exec.Cmd

	mu  sync.Mutex
	job windows.Handle // zero once released
}

func (t *tree) start(Fate) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return fmt.Errorf("making a job object: %w", err)
	}
	if err = limitJob(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		err = startInJob(t.cmd, job)
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return err
	}
	t.job = job
	return nil
}

func limitJob(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// os/exec closes the handle of a program's first thread, which ResumeThread would need.
var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// startInJob keeps cmd suspended until it is in the job, so that it starts no child outside.
func startInJob(cmd *exec.Cmd, job windows.Handle) error {
	if err := prepare(cmd, windows.CREATE_SUSPENDED); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var joinErr error
	err := cmd.Process.WithHandle(func(process uintptr) {
		if joinErr = windows.AssignProcessToJobObject(job, windows.Handle(process)); joinErr != nil {
			return
		}
		if status, _, _ := ntResumeProcess.Call(process); status != 0 {
			joinErr = windows.NTStatus(status)
		}
	})
	if err := errors.Join(err, joinErr); err != nil {
		_ = cmd.Process.Kill()
		go func() { _ = cmd.Wait() }()
		return fmt.Errorf("putting it in a job object: %w", err)
	}
	return nil
}

// prepare gives cmd a hidden console of its own. So Ctrl-C misses it, and neither it nor its children open a window.
func prepare(cmd *exec.Cmd, flags uint32) error {
	attributes(cmd).CreationFlags = flags | windows.CREATE_NO_WINDOW
	adaptToScript(cmd)
	return quoteForCmd(cmd)
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

// startDetached takes cmd out of the job that holds this process, if that allows it.
func startDetached(cmd *exec.Cmd) error {
	var own windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	var flags uint32
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&own)), uint32(unsafe.Sizeof(own)), nil)
	if err == nil && own.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0 {
		flags = windows.CREATE_BREAKAWAY_FROM_JOB
	}
	if err := prepare(cmd, flags); err != nil {
		return err
	}
	return cmd.Start()
}

func (t *tree) withJob(use func(job windows.Handle)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		use(t.job)
	}
}

func (t *tree) kill() {
	t.withJob(func(job windows.Handle) { _ = windows.TerminateJobObject(job, 1) })
}

// end kills the tree at once, since Windows has no way to ask a program without a window to end.
func (t *tree) end(time.Duration) {
	t.kill()
	for deadline := time.Now().Add(killTime); t.size() > 0 && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}

func (t *tree) size() uint32 {
	var accounts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_               [4]int64
		_, _, active, _ uint32
	}
	t.withJob(func(job windows.Handle) {
		_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	})
	return accounts.active
}

// release lets go of the tree, and spares whatever still runs in it.
func (t *tree) release() {
	t.withJob(func(job windows.Handle) {
		_ = limitJob(job, 0)
		_ = windows.CloseHandle(job)
		t.job = 0
	})
}

// No key suspends a program here.
func (*tree) resume() {}

// KillTree has nothing to do. A tree dies with the process that started it, and with any tree that holds that.
func KillTree(int) {}

// IsRunning reports whether a process of this user has that id.
func IsRunning(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(process) //nolint:errcheck // Nothing was written.
	state, _ := windows.WaitForSingleObject(process, 0)
	return state == uint32(windows.WAIT_TIMEOUT)
}

// VariableName returns the one spelling of a name that the system takes for the same variable.
func VariableName(name string) string { return strings.ToUpper(name) }

// IsAccountVariable reports whether a variable describes the user's account, and so is one that any program may need.
func IsAccountVariable(name string) bool {
	switch VariableName(name) {
	case "PATH", "PATHEXT", "COMSPEC", "PSMODULEPATH", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP",
		"USERPROFILE", "HOMEDRIVE", "HOMEPATH", "HOME", "APPDATA", "LOCALAPPDATA", "USERNAME", "USERDOMAIN", "COMPUTERNAME",
		"PROGRAMDATA", "ALLUSERSPROFILE", "PUBLIC", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMFILES(ARM)", "PROGRAMW6432",
		"COMMONPROGRAMFILES", "COMMONPROGRAMFILES(X86)", "COMMONPROGRAMW6432",
		"OS", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS", "NVM_HOME", "NVM_SYMLINK",
		"LANG", "TZ", "SSH_AUTH_SOCK", "GNUPGHOME", "GIT_CONFIG_GLOBAL":
		return true
	}
	return false
}
