package mcpclient

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	levelDebug   = "debug"
	levelWarning = "warning"
	// setLevelHeadStart is how long a call waits for a new log level to take effect.
	setLevelHeadStart = 250 * time.Millisecond
)

// minorLevels are those below a warning, the least severe first.
var minorLevels = []string{levelDebug, "info", "notice"}

// logLevel returns the least severe level of log notice that c wants.
func logLevel(c *call) string {
	switch {
	case c.Trace:
		return levelDebug
	case slices.Contains(minorLevels, c.level):
		return c.level
	}
	return levelWarning
}

// covers reports whether a server at one level sends all that another asks for.
func covers(level, wanted string) bool {
	levels := append(slices.Clip(minorLevels), levelWarning)
	return level != "" && slices.Index(levels, level) <= slices.Index(levels, wanted)
}

// legacyLogs tracks the log level of a legacy session, which all calls share.
// It only ever falls, and the host drops the surplus.
type legacyLogs struct {
	mu    sync.Mutex
	level string
	set   chan struct{}
}

// request asks the server, in the background, for notices from c's level
// up. The channel is closed once the server has agreed, or has had its time.
func (l *legacyLogs) request(s *session, c *call) <-chan struct{} {
	level := logLevel(c)
	if s.client.isExclusive() && c.level == "" && !c.Trace {
		// The client sets the level itself, or leaves it to the server.
		set := make(chan struct{})
		close(set)
		return set
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if covers(l.level, level) {
		return l.set
	}
	earlier, set := l.set, make(chan struct{})
	l.level, l.set = level, set
	if !s.offers("logging") {
		close(set)
		return set
	}
	markSet := sync.OnceFunc(func() { close(set) })
	go func() {
		defer markSet()
		if earlier != nil {
			<-earlier
		}
		defer time.AfterFunc(setLevelHeadStart, markSet).Stop()
		ctx, cancel := context.WithTimeout(s.peer.ctx, probeTime)
		defer cancel()
		params := rawjson.Object{}.With("level", plainjson.Quote(level))
		_, _ = s.peer.request(ctx, s.peer.newRequest(methodSetLevel, params, nil)) // A server need not agree.
	}()
	return set
}

// traces reports whether the host wants copies of the messages of owner, which
// is nil for a message that belongs to no call.
func (s *session) traces(owner *call) bool {
	if owner != nil {
		return owner.Trace
	}
	return s.tracers.Load() > 0
}

func (s *session) trace(sent bool, msg jsonrpc.Message, owner *call) {
	if s.traces(owner) {
		s.host.trace(sent, encode(msg), owner.id())
	}
}
