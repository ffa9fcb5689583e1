package mcpclient

import "time"

const (
	minPause = 50 * time.Millisecond
	maxPause = time.Second
)

// A backoff gives the pauses between tries that bring nothing new. Each is
// twice the last, from minPause up to maxPause.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, minPause), maxPause)
	return b.last
}

func (b *backoff) reset() { b.last = 0 }
