//go:build unix

package cli

import (
	"io/fs"
	"os"
	"syscall"
)

// isOursAlone reports whether we own a file, and it has only one name.
func isOursAlone(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1 && int(stat.Uid) == os.Geteuid()
}
