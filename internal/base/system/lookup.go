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
	adaptToScript(cmd)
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
