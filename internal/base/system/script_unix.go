//go:build unix

package system

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// ProgramSuffix ends the name of a program's file.
	ProgramSuffix = ""
	// defaultPath is where a shell looks when PATH is unset.
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
	// headBytes is more than any system reads of a #! line.
	headBytes     = 512
	byteOrderMark = "\ufeff"
)

// programAt returns path if a program is there, or "".
func programAt(path string, _ []string) string {
	if isFile(path) && canExecute(path) {
		return path
	}
	return ""
}

// A shebang is a script's #! line. It is zero for any other file.
type shebang struct {
	interpreter string
	// viaEnv is the program that the interpreter looks up in PATH, if that is env.
	viaEnv string
	crlf   bool
}

func parseShebang(head string) shebang {
	line, _, _ := strings.Cut(head, "\n")
	line, ok := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !ok || len(words) == 0 {
		return shebang{}
	}
	s := shebang{interpreter: words[0], crlf: strings.HasSuffix(line, "\r")}
	if filepath.Base(s.interpreter) != "env" {
		return s
	}
	for _, word := range words[1:] {
		// StartOptions and assignments come first; a program with a path is not looked up.
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") {
			continue
		}
		if !strings.Contains(word, "/") {
			s.viaEnv = word
		}
		break
	}
	return s
}

// adaptToScript makes cmd start even if its program is a script that the system alone would not run.
func adaptToScript(cmd *exec.Cmd) {
	file := programFile(cmd)
	head := readHead(file)
	if isBareScript(head) && canExecute(file) {
		cmd.Path, cmd.Args = "/bin/sh", slices.Concat([]string{"sh", cmd.Path}, cmd.Args[min(1, len(cmd.Args)):])
		return
	}
	// A version manager keeps node beside npx, and both off PATH until a shell
	// profile has run.
	name := parseShebang(head).viaEnv
	if name != "" && FindProgram(name, cmd.Environ()) == "" {
		if dir := dirBeside(file, name); dir != "" {
			cmd.Env = append(cmd.Environ(), "PATH="+searchPath(cmd.Environ())+":"+dir)
		}
	}
}

// dirBeside returns the directory of file, or of a link on the way to its
// target, that holds the named program. It returns "" if none does.
func dirBeside(file, name string) string {
	for range maxLinks {
		dir, err := filepath.Abs(filepath.Dir(file))
		if err != nil {
			return ""
		}
		if programAt(filepath.Join(dir, name), nil) != "" {
			return dir
		}
		target, err := os.Readlink(file)
		if err != nil {
			return ""
		}
		file = from(dir, target)
	}
	return ""
}

// isBareScript reports whether a file is text with no #! line. The system
// refuses to run one, and a shell then gives it to sh.
func isBareScript(head string) bool {
	return head != "" && !strings.HasPrefix(strings.TrimPrefix(head, byteOrderMark), "#!") && !strings.Contains(head, "\x00")
}

// readHead returns the start of a regular file, or "" if it cannot be read.
func readHead(path string) string {
	if !isFile(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headBytes))
	return string(head)
}

// checkScript says what is wrong with the #! line of a program that failed to run.
func checkScript(cmd *exec.Cmd) error {
	head := readHead(programFile(cmd))
	s := parseShebang(head)
	switch {
	case strings.HasPrefix(head, byteOrderMark+"#!"):
		return errors.New("a byte-order mark comes before its #! line; save the file without one")
	case s.crlf:
		name := s.interpreter
		if s.viaEnv != "" {
			name = s.viaEnv
		}
		return fmt.Errorf("its #! line ends in CRLF, which hides the interpreter %s; save the file with LF line ends", name)
	case s.interpreter != "" && !isFile(from(cmd.Dir, s.interpreter)):
		return fmt.Errorf("its #! line names the interpreter %s, which does not exist", s.interpreter)
	case s.interpreter != "" && !canExecute(from(cmd.Dir, s.interpreter)):
		return fmt.Errorf("its #! line names the interpreter %s, which is not executable", s.interpreter)
	case s.viaEnv != "" && FindProgram(s.viaEnv, cmd.Environ()) == "":
		return fmt.Errorf("its #! line names the interpreter %s, which is not in PATH (%s)", s.viaEnv, searchPath(cmd.Environ()))
	}
	return nil
}

// startError names the real cause of a failed start. The system gives the same
// error for a missing program and for a missing interpreter.
func startError(cmd *exec.Cmd, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	file := programFile(cmd)
	info, statErr := os.Stat(file)
	if statErr != nil {
		if target, linkErr := os.Readlink(file); linkErr == nil {
			return fmt.Errorf("it links to %s: %w", target, err)
		}
		return err
	}
	if info.IsDir() {
		return errors.New("it is a directory")
	}
	if !canExecute(file) {
		return fmt.Errorf("%w: %s is not executable", err, file)
	}
	if scriptErr := checkScript(cmd); scriptErr != nil {
		return scriptErr
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOEXEC) {
		return errors.New("the file exists, but this system cannot load it; it may be built for another processor, system or C library")
	}
	return err
}
