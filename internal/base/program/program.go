// Package program words the commands that a user is told to run.
package program

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// UsualName is what the program is called unless it was installed under another name.
const UsualName = "prime"

var name = UsualName

// UseOwnName makes [Name] the name that this process was run by. A program that
// embeds the host does not call it, since it has no mcp command of its own.
func UseOwnName() {
	name = strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
}

// Name is what the user types to run prime.
func Name() string { return name }

// Command writes an mcp command, safe to paste into a shell.
func Command(args ...string) string {
	return termtext.ShellJoin(append([]string{name, "mcp"}, args...)...)
}
