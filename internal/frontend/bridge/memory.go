package bridge

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

const (
	largeLine = 2 << 20
	quietTime = time.Second
)

// There is one timer, as there is one heap.
var memoryRelease = sync.OnceValue(func() *time.Timer {
	return time.AfterFunc(quietTime, func() {
		runtime.GC() // gRPC's pooled buffers survive one collection.
		debug.FreeOSMemory()
	})
})

// releaseMemoryAfter frees the memory of a large line, once a second has passed
// without another. An idle bridge would otherwise keep it for minutes.
func releaseMemoryAfter(lineBytes int) {
	if lineBytes > largeLine {
		memoryRelease().Reset(quietTime)
	}
}
