package mcpclient

import (
	"context"
	"encoding/json"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	// rootsTime is how long a legacy server has to ask for the roots before its
	// first call, and then again to apply them.
	rootsTime = 100 * time.Millisecond
	// rootsPingTime bounds the ping that shows that the server has read them.
	rootsPingTime = time.Second
)

func (s *session) listRoots() ([]byte, error) {
	var roots []map[string]string
	for _, dir := range s.config.Roots {
		uri := url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}
		roots = append(roots, map[string]string{"uri": uri.String(), "name": filepath.Base(dir)})
	}
	return json.Marshal(map[string]any{"roots": roots})
}

// A rootsDelivery holds back a legacy session's first call. A server such as
// server-filesystem asks for the roots after the handshake and applies them in
// the background, so a prompt call would find none. Nothing says when it is done.
type rootsDelivery struct {
	sent     context.Context // ends once the server has been given the roots
	markSent context.CancelFunc
	once     sync.Once
}

func newRootsDelivery() *rootsDelivery {
	d := &rootsDelivery{}
	d.sent, d.markSent = context.WithCancel(context.Background())
	return d
}

func (d *rootsDelivery) await(s *session) {
	if len(s.config.Roots) == 0 && s.client.capabilities.Get("roots") == nil {
		return
	}
	d.once.Do(func() {
		select {
		case <-d.sent.Done():
		case <-time.After(rootsTime):
			return
		}
		ctx, cancel := context.WithTimeout(s.ctx, rootsPingTime)
		defer cancel()
		_, _ = s.peer.request(ctx, s.peer.newRequest(methodPing, nil, nil)) // Any answer will do.
		system.Sleep(s.ctx, rootsTime)
	})
}
