//go:build amd64 || arm64

package system

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"runtime"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that first govern each thing; see landlock(7).
const (
	landlockTruncate    = 3 // Linux 6.2
	landlockDevices     = 5
	landlockSignals     = 6 // Linux 6.12
	landlockUnixSockets = 9
)

// CheckSandbox says why this system cannot enforce a [Sandbox], or returns nil.
func CheckSandbox() error { return checkLandlock(landlockVersion()) }

func checkLandlock(version int) error {
	switch {
	case version <= 0:
		return errors.New("the sandbox needs Landlock, which this kernel lacks, has switched off, or hides from prime")
	case version < landlockTruncate:
		return fmt.Errorf("the sandbox needs version %d of Landlock (Linux 6.2), and this kernel has version %d", landlockTruncate, version)
	}
	return nil
}

func landlockVersion() int {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	// Without this mend, a program's threads cannot always signal each other ("Landlock Errata", 2).
	const signalErratum = 1 << 1
	if mended, err := ll.LandlockGetErrata(); err != nil || mended&signalErratum == 0 {
		return min(version, landlockSignals-1)
	}
	return version
}

// Exec turns this process into the program at path, confined along with all its
// descendants. It returns only if that fails, and the process must then exit.
func (s Sandbox) Exec(path string, args []string) error { return s.exec(landlockVersion(), path, args) }

func (s Sandbox) exec(version int, path string, args []string) error {
	if err := checkLandlock(version); err != nil {
		return err
	}
	// Each step binds only this thread, which is the one that exec keeps.
	runtime.LockOSThread()
	markSelf()
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"give up privileges", dropPrivileges},
		{"apply Landlock", func() error { return s.applyLandlock(version) }},
		{"apply seccomp", func() error { return applyFilter(s.filter(version, os.Getpid())) }},
		// Landlock does not govern a file that is open already.
		{"close inherited files", func() error { return unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) }},
	} {
		if err := step.run(); err != nil {
			return fmt.Errorf("the sandbox cannot %s: %w", step.name, err)
		}
	}
	err := unix.Exec(path, args, os.Environ())
	return fmt.Errorf("cannot run %q: %w", path, startError(&exec.Cmd{Path: path}, err))
}

// dropPrivileges leaves root one capability, so that it can use a granted directory
// that another user owns. With no_new_privs, no exec gives the others back.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held, kept [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	kept[0].Permitted = held[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	kept[0].Effective = kept[0].Permitted
	return unix.Capset(&header, &kept[0])
}

const (
	readAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	// Refer lets a file move between directories. No grant lets a device be made or
	// controlled, or a socket from outside the sandbox be reached.
	writeAccess = readAccess | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
		ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	// fileAccess is the part of those that applies to what is no directory.
	fileAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
)

// applyLandlock makes one ruleset, since a second would forbid moves between directories.
func (s Sandbox) applyLandlock(version int) error {
	var rules []landlock.Rule
	for access, paths := range map[landlock.AccessFSSet][]string{readAccess: s.Read, writeAccess: s.Write} {
		for _, path := range paths {
			switch info, err := os.Stat(path); {
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
			case err != nil:
				return err
			case info.IsDir():
				rules = append(rules, landlock.PathAccess(access, path))
			default:
				rules = append(rules, landlock.PathAccess(access&fileAccess, path))
			}
		}
	}
	ruleset, flags, err := landlockConfig(version).NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	return ll.LandlockRestrictSelf(ruleset, flags)
}

// landlockConfig asks for all that a version governs, but for the network. Its
// rules for that miss some protocols, so the filter has that job.
func landlockConfig(version int) landlock.Config {
	config := landlock.V3
	switch {
	case version >= landlockUnixSockets:
		config = landlock.V9
	case version >= landlockSignals:
		config = landlock.V6
	case version >= landlockDevices:
		config = landlock.V5
	}
	config.HandledAccessNet = 0
	return config
}

// Interpreter returns the program that runs a script, or "" if file is none.
func Interpreter(file string, environ []string) string {
	line := parseShebang(readHead(file))
	if line.viaEnv != "" {
		return FindProgram(line.viaEnv, environ)
	}
	return line.interpreter
}
