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
		path, err := lookUp(cmd.Path, cmd.Environ())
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
func lookUp(name string, environ []string) (string, error) {
	path := searchPath(environ)
	found := cmp.Or(FindProgram(name, environ), find(name, os.Getenv("PATH"), environ))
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
func find(name, path string, environ []string) string {
	for _, dir := range absoluteDirs(path) {
		if file := programAt(filepath.Join(dir, name), environ); file != "" {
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
func FindProgram(name string, environ []string) string {
	return find(name, searchPath(environ), environ)
}

func searchPath(environ []string) string { return cmp.Or(Getenv(environ, "PATH"), defaultPath) }

// Getenv returns the value that a process with environ would find for a variable.
func Getenv(environ []string, name string) string {
	name = VariableName(name)
	for _, entry := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(entry, "="); VariableName(key) == name {
			return value
		}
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
