//go:build unix

package jsonfile

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// openWithoutWaiting opens path for reading. A plain open of a FIFO would wait for a writer.
func openWithoutWaiting(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// A stamp identifies one state of a file. It uses the time of the last status
// change, which no program can set back.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// settledStamp returns file's stamp. It returns zero if the file changed so
// recently that another change could get the same time.
func settledStamp(file *os.File) stamp {
	var status unix.Stat_t
	if unix.Fstat(int(file.Fd()), &status) != nil {
		return stamp{}
	}
	tick := 30 * time.Millisecond
	if status.Ctim.Nsec == 0 { // This file system counts in ones or twos of seconds.
		tick = 3 * time.Second
	}
	if time.Since(time.Unix(status.Ctim.Unix())) < tick {
		return stamp{}
	}
	return stamp{status.Ino, status.Size, status.Ctim}
}
