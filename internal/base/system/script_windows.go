package system

import (
	"cmp"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

const (
	// ProgramSuffix ends the name of a program's file.
	ProgramSuffix = ".exe"
	defaultPath   = ""
	// runnable are the endings that need no other program. PATHEXT also lists some,
	// such as .js, that a shell would open in whatever is registered for them.
	runnable = ".com;.exe;.bat;.cmd"
)

func isRunnable(ending string) bool {
	return slices.Contains(strings.Split(runnable, ";"), strings.ToLower(ending))
}

// programAt returns the program that path names, with its ending from PATHEXT, or "".
func programAt(path string, environ []string) string {
	if isRunnable(filepath.Ext(path)) && isFile(path) {
		return path
	}
	for ending := range strings.SplitSeq(strings.ToLower(cmp.Or(Getenv(environ, "PATHEXT"), runnable)), ";") {
		if isRunnable(ending) && isFile(path+ending) {
			return path + ending
		}
	}
	return ""
}

// adaptToScript gives cmd's path its ending. Node keeps a script for sh, npx, beside npx.cmd.
func adaptToScript(cmd *exec.Cmd) {
	if file, err := filepath.Abs(programFile(cmd)); err == nil && cmd.Err == nil {
		cmd.Path = cmp.Or(programAt(file, cmd.Environ()), file)
	}
}

func checkScript(*exec.Cmd) error { return nil }

// startError names the real cause of a failed start.
func startError(cmd *exec.Cmd, err error) error {
	switch file := programFile(cmd); {
	case isDir(file):
		return errors.New("it is a directory")
	case !isFile(file):
		return errors.New("there is no such file")
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, windows.ERROR_BAD_EXE_FORMAT):
		return errors.New("it is not a Windows program; give a script's interpreter as the command")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
