// Command sandbox runs a program under the restrictions that coding agents put on
// their shells. Unix sockets are denied by default, and root loses its power to
// ignore file modes.
//
//	sandbox [-allow-sockets] [-no-socketpair] [-no-mkdir] PROGRAM [ARGUMENT]...
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	callNumber    = 0
	firstArgument = 16
)

func main() {
	noSocketpair := flag.Bool("no-socketpair", false, "deny socketpair too")
	noMkdir := flag.Bool("no-mkdir", false, "deny mkdirat, as if no temporary directory were writable")
	allowSockets := flag.Bool("allow-sockets", false, "allow Unix sockets")
	flag.Parse()
	path, err := exec.LookPath(flag.Arg(0))
	check(err)

	filter := []unix.SockFilter{load(callNumber)}
	if *noSocketpair {
		filter = append(filter, unless(unix.SYS_SOCKETPAIR, 1), fail(unix.EPERM))
	}
	if *noMkdir {
		filter = append(filter, unless(unix.SYS_MKDIRAT, 1), fail(unix.EROFS))
	}
	if !*allowSockets {
		filter = append(filter, unless(unix.SYS_SOCKET, 3), load(firstArgument), unless(unix.AF_UNIX, 1), fail(unix.EPERM))
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})

	// These restrictions belong to a thread, so the same one must call exec.
	runtime.LockOSThread()
	if os.Geteuid() == 0 {
		check(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0))
	}
	check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		check(errno)
	}
	check(unix.Exec(path, flag.Args(), os.Environ()))
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// unless skips some instructions unless value is the one loaded.
func unless(value uint32, skip uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: skip}
}

func fail(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

func check(err error) {
	if err != nil {
		log.Fatal("sandbox: ", err)
	}
}
