// Package tilde reads and writes ~ for the home directory at the start of a path.
package tilde

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Expand replaces a leading ~ as a shell would. If the home directory is
// unknown, it returns path unchanged, with an error.
func Expand(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, fmt.Errorf("%s: %w", path, err)
	}
	return home + path[1:], nil
}

// Shorten begins path with ~/ if it lies in the home directory.
func Shorten(path string) string {
	const separator = string(filepath.Separator)
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, filepath.Clean(home)+separator); ok && err == nil {
		return "~" + separator + rest
	}
	return path
}
