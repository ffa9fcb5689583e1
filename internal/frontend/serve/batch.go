package serve

import (
	"bytes"
	"slices"
	"sync"
)

// A batch gathers the replies to the requests of one JSON array, which a client
// of revision 2025-03-26 may send.
type batch struct {
	mu      sync.Mutex
	awaited int
	replies [][]byte
}

// expect counts one more call of settle to come.
func (b *batch) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awaited++
}

// settle takes a reply, which is empty for a request that gets none. After the last,
// it returns the array of them all, unless there are none.
func (b *batch) settle(reply []byte) (array []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(reply) > 0 {
		b.replies = append(b.replies, reply)
	}
	b.awaited--
	if b.awaited > 0 || len(b.replies) == 0 {
		return nil
	}
	return arrayOf(b.replies)
}

func arrayOf(items [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}
