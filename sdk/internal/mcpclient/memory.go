package mcpclient

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	largeMessage = 2 << 20
	quietTime    = time.Second
)

// releaseMemoryLater gives back what a large message needed, once no other has
// followed it. An idle process would otherwise keep it for minutes.
func (srv *Server) releaseMemoryLater() {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if srv.release != nil {
		srv.release.Stop()
	}
	srv.release = time.AfterFunc(quietTime, func() {
		runtime.GC() // gRPC's pooled buffers survive one collection.
		debug.FreeOSMemory()
	})
}
