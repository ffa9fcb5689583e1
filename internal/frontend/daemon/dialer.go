package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// spareTime is how long a connection to the session waits for another request.
// It is short, since a session with a client is not idle and cannot be replaced.
const spareTime = time.Second

var errNoDirectory = errors.New("the working directory is gone")

// A dialer gives each request a connection to the session of its own. So a
// request's questions and events reach nobody else, and when the session is
// lost, each request knows whether it was received.
type dialer struct {
	session *Session
	caller  host.Caller

	mu sync.Mutex
	// build is what to name in the hello, if not our own.
	build  string
	spare  *bridge.Client
	expiry *time.Timer
	closed bool
}

// get returns the spare connection or a new one. If the working directory is
// gone it fails, unless keepAlive: such a server usually has a cwd of its own.
func (d *dialer) get(ctx context.Context, keepAlive func() bool) (*bridge.Client, error) {
	if spare := d.takeSpare(); spare != nil {
		return spare, nil
	}
	conn, err := d.session.dial(ctx)
	if err != nil {
		return nil, err
	}
	caller := d.caller
	caller.Env = os.Environ()
	caller.Dir, err = os.Getwd()
	if err != nil && keepAlive() {
		caller.Dir = os.Getenv("PWD")
	}
	if !filepath.IsAbs(caller.Dir) {
		conn.Close()
		return nil, errNoDirectory
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return bridge.NewClient(conn, cmp.Or(d.build, ownBuild()), caller), nil
}

// put takes back a connection whose request has had its reply.
func (d *dialer) put(remote *bridge.Client) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || d.spare != nil {
		remote.Close()
		return
	}
	d.spare = remote
	d.expiry = time.AfterFunc(spareTime, d.closeSpare)
}

func (d *dialer) takeSpare() *bridge.Client {
	d.mu.Lock()
	defer d.mu.Unlock()
	spare := d.spare
	if spare != nil {
		d.spare = nil
		d.expiry.Stop()
	}
	return spare
}

func (d *dialer) closeSpare() {
	if spare := d.takeSpare(); spare != nil {
		spare.Close()
	}
}

func (d *dialer) setBuild(build string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.build = build
}

func (d *dialer) close() {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.closeSpare()
}
