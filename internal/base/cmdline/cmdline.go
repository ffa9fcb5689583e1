// Package cmdline reads a server's command line as people write it.
package cmdline

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/system"
)

// Split takes apart a whole line that was given as the command, as in
// "npx -y package". It leaves alone a path that has spaces of its own, and a
// line that needs a shell, for which ok is false.
func Split(line string) (words []string, ok bool) {
	first, _, several := strings.Cut(strings.ReplaceAll(line, "\t", " "), " ")
	isPath := system.IsPath(first) && !strings.ContainsAny(first, `"'=`)
	if info, err := os.Stat(first); !several || (isPath && (err != nil || info.IsDir())) {
		return []string{line}, true
	}
	words, err := system.ShellSplit(line)
	if err != nil || len(words) == 0 || strings.ContainsAny(line, "|&;<>()`") {
		return []string{line}, false
	}
	return words, true
}

// IsShell reports whether command runs the script that follows -c.
func IsShell(command string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(command))
}

// TakesVariable reports whether the word after flag sets a variable in a container.
func TakesVariable(command, flag string) bool {
	return slices.Contains([]string{"docker", "podman"}, path.Base(command)) && (flag == "-e" || flag == "--env")
}
