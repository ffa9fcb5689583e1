//go:build amd64 || arm64

package system

import (
	"math"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A callRule decides a system call whose arguments pass all its tests. The first
// rule that fits counts, and a call that none fits is allowed.
type callRule struct {
	call    uint32
	tests   []argTest
	verdict uint32
}

// An argTest looks at the low 32 bits of an argument, which is all that the kernel reads of an int.
type argTest struct {
	index, mask, value uint32
	// upper selects the other 32, for a pointer.
	upper bool
}

func arg(index uint32, value int) argTest {
	return argTest{index: index, mask: math.MaxUint32, value: uint32(value)}
}

func allow(call uint32, tests ...argTest) callRule {
	return callRule{call, tests, unix.SECCOMP_RET_ALLOW}
}

func deny(call uint32, tests ...argTest) callRule { return answer(unix.EPERM, call, tests...) }

// answer gives a call that result without making it. Zero is success.
func answer(result unix.Errno, call uint32, tests ...argTest) callRule {
	return callRule{call, tests, unix.SECCOMP_RET_ERRNO | uint32(result)}
}

// filter returns the rules for what that version of Landlock leaves open. pid is the program's.
func (s Sandbox) filter(version, pid int) []callRule {
	rules := slices.Concat(s.socketRules(version), schedulingRules(pid), attributeRules(), markRules())
	if version < landlockSignals {
		rules = append(rules, signalRules(pid)...)
	}
	// A limit that is set on another process can kill it.
	rules = append(rules, allow(unix.SYS_PRLIMIT64, arg(0, 0)), allow(unix.SYS_PRLIMIT64, arg(0, pid)), deny(unix.SYS_PRLIMIT64))
	for _, call := range []uint32{
		// What io_uring does passes no filter.
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
		// The kernel's keyrings hold the user's Kerberos tickets and other keys.
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		// These reach other processes by a number or a name, with no file.
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK, unix.SYS_PERF_EVENT_OPEN, unix.SYS_BPF,
	} {
		rules = append(rules, deny(call))
	}
	return rules
}

func (s Sandbox) socketRules(version int) (rules []callRule) {
	if s.Network {
		rules = append(rules,
			allow(unix.SYS_SOCKET, arg(0, unix.AF_INET)),
			allow(unix.SYS_SOCKET, arg(0, unix.AF_INET6)),
			// The C library lists the machine's addresses this way.
			allow(unix.SYS_SOCKET, arg(0, unix.AF_NETLINK), arg(2, unix.NETLINK_ROUTE)))
	}
	// Datagram sockets are left out: even one of a pair can send to any address.
	for _, kind := range []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET} {
		isKind := argTest{index: 1, mask: ^uint32(unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC), value: kind}
		rules = append(rules, allow(unix.SYS_SOCKETPAIR, arg(0, unix.AF_UNIX), isKind))
		if version >= landlockUnixSockets {
			rules = append(rules, allow(unix.SYS_SOCKET, arg(0, unix.AF_UNIX), isKind))
		}
	}
	return append(rules, deny(unix.SYS_SOCKET), deny(unix.SYS_SOCKETPAIR))
}

// schedulingRules keep a program from slowing others down. A filter cannot tell its threads
// from strangers, and some runtimes fail if they cannot place one. So such a call does nothing.
func schedulingRules(pid int) (rules []callRule) {
	const ioprioWhoProcess = 1 // IOPRIO_WHO_PROCESS in linux/ioprio.h
	for _, self := range []int{0, pid} {
		rules = append(rules,
			allow(unix.SYS_SETPRIORITY, arg(0, unix.PRIO_PROCESS), arg(1, self)),
			allow(unix.SYS_IOPRIO_SET, arg(0, ioprioWhoProcess), arg(1, self)))
	}
	for _, call := range []uint32{unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR} {
		rules = append(rules, allow(call, arg(0, 0)), allow(call, arg(0, pid)), answer(0, call))
	}
	return append(rules, answer(0, unix.SYS_SETPRIORITY), answer(0, unix.SYS_IOPRIO_SET))
}

// attributeRules narrow what Landlock does not govern: a file's attributes. A filter cannot
// read a path, so modes and times stay open, as npm and git set them on their own files.
func attributeRules() (rules []callRule) {
	// Programs expect this answer from some file systems. The calls that take an open file still work.
	for _, call := range []uint32{
		unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_GETXATTRAT,
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_REMOVEXATTRAT, unix.SYS_FILE_SETATTR,
	} {
		rules = append(rules, answer(unix.EOPNOTSUPP, call))
	}
	for call, mode := range modeArgument {
		rules = append(rules, deny(call, argTest{index: mode, mask: unix.S_ISUID, value: unix.S_ISUID}))
	}
	// The kernel lets no file be given to another user. This keeps it from another group.
	for call, group := range groupArgument {
		rules = append(rules, allow(call, arg(group, -1)), allow(call, arg(group, os.Getegid())), deny(call))
	}
	return rules
}

// markRules keep a process from shedding the mark by which [killMarked] finds it.
func markRules() []callRule {
	isMark := arg(1, markLimit)
	onlyReads := []argTest{isMark, arg(2, 0), {index: 2, upper: true, mask: math.MaxUint32}}
	return []callRule{allow(unix.SYS_PRLIMIT64, onlyReads...), deny(unix.SYS_PRLIMIT64, isMark), deny(unix.SYS_SETRLIMIT, arg(0, markLimit))}
}

// signalRules let signals go only to the program and its process group. A filter
// cannot tell its children from strangers.
func signalRules(pid int) []callRule {
	rules := []callRule{allow(unix.SYS_KILL, arg(0, 0)), allow(unix.SYS_KILL, arg(0, -pid))}
	for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO} {
		rules = append(rules, allow(call, arg(0, pid)), deny(call))
	}
	const fioSetOwn = 0x8901 // FIOSETOWN in asm-generic/sockios.h
	return append(rules,
		deny(unix.SYS_PIDFD_SEND_SIGNAL),
		// These name a process to be sent SIGIO.
		deny(unix.SYS_FCNTL, arg(1, unix.F_SETOWN)), deny(unix.SYS_FCNTL, arg(1, unix.F_SETOWN_EX)),
		deny(unix.SYS_IOCTL, arg(1, fioSetOwn)), deny(unix.SYS_IOCTL, arg(1, unix.SIOCSPGRP)))
}

// Offsets in struct seccomp_data, on a little-endian machine; see seccomp(2).
const callOffset, archOffset, argsOffset = 0, 4, 16

func applyFilter(rules []callRule) error {
	arch := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		arch = unix.AUDIT_ARCH_AARCH64
	}
	// 32-bit and x32 programs number their calls otherwise, and would pass the rules.
	const x32Bit = 0x40000000
	kill := bpfReturn(unix.SECCOMP_RET_KILL_PROCESS)
	code := []unix.SockFilter{
		bpfLoad(archOffset), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: arch, Jt: 1}, kill,
		bpfLoad(callOffset), {Code: unix.BPF_JMP | unix.BPF_JGE, K: x32Bit, Jf: 1}, bpfReturn(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
	for _, rule := range rules {
		code = append(code, rule.assemble()...)
	}
	code = append(code, bpfReturn(unix.SECCOMP_RET_ALLOW))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

// assemble builds the rule from its end, so that each test knows how far to skip.
func (r callRule) assemble() []unix.SockFilter {
	code := []unix.SockFilter{bpfReturn(r.verdict)}
	skipUnless := func(value uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: uint8(len(code))}
	}
	for _, test := range r.tests {
		mask := unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: test.mask}
		offset := argsOffset + 8*test.index
		if test.upper {
			offset += 4
		}
		code = append([]unix.SockFilter{bpfLoad(offset), mask, skipUnless(test.value)}, code...)
	}
	return append([]unix.SockFilter{bpfLoad(callOffset), skipUnless(r.call)}, code...)
}

func bpfLoad(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func bpfReturn(verdict uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET, K: verdict}
}
