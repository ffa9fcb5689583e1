package system

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// defaultPath is where a shell looks when PATH is unset.
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
	maxLinks    = 40
)

// ResolveCommand makes cmd start as it would from a shell that has cmd's environment.
// A Path with no slash is looked up there.
func ResolveCommand(cmd *exec.Cmd) error {
	if !IsPath(cmd.Path) {
		path, err := lookUp(cmd.Path, searchPath(cmd.Environ()))
		if err != nil {
			return err
		}
		cmd.Path, cmd.Err = path, nil
	}
	file := programFile(cmd)
	head := readHead(file)
	if isBareScript(head) && canExecute(file) {
		cmd.Path, cmd.Args = "/bin/sh", slices.Concat([]string{"sh", cmd.Path}, cmd.Args[min(1, len(cmd.Args)):])
		return nil
	}
	// A version manager keeps node beside npx, and both off PATH until a shell
	// profile has run.
	name := parseShebang(head).viaEnv
	if name != "" && find(name, searchPath(cmd.Environ())) == "" {
		if dir := dirBeside(file, name); dir != "" {
			cmd.Env = append(cmd.Environ(), "PATH="+searchPath(cmd.Environ())+":"+dir)
		}
	}
	return nil
}

// IsPath reports whether a command names a file, and so is not looked up in PATH.
func IsPath(command string) bool { return strings.Contains(filepath.ToSlash(command), "/") }

// lookUp finds a command in a PATH, or failing that in our own: an entry that
// sets PATH for its server's sake need not list the server's own directory.
func lookUp(name, path string) (string, error) {
	found := cmp.Or(find(name, path), find(name, os.Getenv("PATH")))
	if found != "" {
		return found, nil
	}
	for _, dir := range absoluteDirs(path) {
		if file := filepath.Join(dir, name); isFile(file) {
			return file, nil // Starting it will say why it cannot run.
		}
	}
	return "", fmt.Errorf("the command %q was not found in PATH (%s)", name, path)
}

// find returns the program of that name in a PATH, or "".
func find(name, path string) string {
	for _, dir := range absoluteDirs(path) {
		if file := filepath.Join(dir, name); isProgram(file) {
			return file
		}
	}
	return ""
}

// absoluteDirs splits a PATH. It leaves out relative directories, through which
// a repository could supply the program.
func absoluteDirs(path string) []string {
	return slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// FindProgram returns the program of that name in the PATH of environ, or "".
func FindProgram(name string, environ []string) string { return find(name, searchPath(environ)) }

func searchPath(environ []string) string {
	for _, entry := range slices.Backward(environ) {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			return cmp.Or(path, defaultPath)
		}
	}
	return defaultPath
}

// dirBeside returns the directory of file, or of a link on the way to its
// target, that holds the named program. It returns "" if none does.
func dirBeside(file, name string) string {
	for range maxLinks {
		dir, err := filepath.Abs(filepath.Dir(file))
		if err != nil {
			return ""
		}
		if isProgram(filepath.Join(dir, name)) {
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

// programFile returns the path at which this process finds cmd's program.
func programFile(cmd *exec.Cmd) string { return from(cmd.Dir, cmd.Path) }

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isProgram(path string) bool { return isFile(path) && canExecute(path) }
