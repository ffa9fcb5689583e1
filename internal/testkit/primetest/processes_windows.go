package primetest

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

func listProcesses() ([]Running, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // Nothing was written.
	var all []Running
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		// One that cannot be read has ended, or is another user's.
		if command, env, err := inspect(entry.ProcessID); err == nil {
			all = append(all, Running{PID: int(entry.ProcessID), ParentPID: int(entry.ParentProcessID), Command: command, Env: env})
		}
	}
	if !errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil, err
	}
	return all, nil
}

// inspect reads a process's command line and environment from its memory. The
// addresses there are not ours, so none is kept in a Go pointer.
func inspect(pid uint32) (command, env string, err error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, false, pid)
	if err != nil {
		return "", "", err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // Nothing was written.
	// PROCESS_BASIC_INFORMATION
	var basic struct{ _, block, _, _, _, _ uintptr }
	err = windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	word := func(address uintptr) (value uintptr) {
		err = cmp.Or(err, windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value), nil))
		return value
	}
	text := func(address, size uintptr) string {
		units := make([]uint16, min(size, 1<<20)/2+1)
		err = cmp.Or(err, windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(&units[0])), uintptr(len(units)-1)*2, nil))
		return strings.ReplaceAll(string(utf16.Decode(units)), "\x00", " ")
	}
	var layout windows.RTL_USER_PROCESS_PARAMETERS
	parameters := word(basic.block + unsafe.Offsetof(windows.PEB{}.ProcessParameters))
	line := parameters + unsafe.Offsetof(layout.CommandLine)
	command = text(word(line+unsafe.Offsetof(layout.CommandLine.Buffer)), word(line)&0xffff)
	env = text(word(parameters+unsafe.Offsetof(layout.Environment)), word(parameters+unsafe.Offsetof(layout.EnvironmentSize)))
	return command, env, err
}

// apart keeps a command from the developer's console.
func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}

func (w *World) accountVariables() map[string]string {
	return map[string]string{
		"USERPROFILE": w.Home, "APPDATA": w.Home + `\AppData\Roaming`, "LOCALAPPDATA": w.Home + `\AppData\Local`,
		"TEMP": w.TempDir, "TMP": w.TempDir,
		"SystemRoot": os.Getenv("SystemRoot"), "ComSpec": os.Getenv("ComSpec"), "PATHEXT": os.Getenv("PATHEXT"),
	}
}
