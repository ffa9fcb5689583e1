package system

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

const (
	largeMessage = 2 << 20
	quietTime    = time.Second
)

// There is one timer, as there is one heap.
var memoryRelease = sync.OnceValue(func() *time.Timer {
	return time.AfterFunc(quietTime, func() {
		runtime.GC() // gRPC's pooled buffers survive one collection.
		debug.FreeOSMemory()
	})
})

// ReleaseMemoryAfter frees the memory of a large message, once a second has passed
// without another. An idle process would otherwise keep it for minutes.
func ReleaseMemoryAfter(messageBytes int) {
	if messageBytes > largeMessage {
		memoryRelease().Reset(quietTime)
	}
}
