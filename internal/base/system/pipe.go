package system

import (
	"os"
	"sync"
)

// largeTransfer is the size of gRPC's write buffer, which only a large message fills.
const largeTransfer = 32 << 10

// A PipeGrowth enlarges a pipe once it carries a large message. All of a user's pipes
// share one quota, so those that do not need more keep their size.
type PipeGrowth struct{ once sync.Once }

// Note records a read or a write of size bytes.
func (g *PipeGrowth) Note(pipe *os.File, size int) {
	if size >= largeTransfer {
		g.once.Do(func() {
			if raw, err := pipe.SyscallConn(); err == nil {
				_ = raw.Control(enlargePipe)
			}
		})
	}
}
