// Package conn keeps live connections: a transport plugin with its session,
// and the auth plugins that serve it.
package conn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

// pulseTime is how long a plugin has to show that it is not frozen.
const pulseTime = 2 * time.Second

// A Spec says how to open a link.
type Spec struct {
	Endpoint string
	Plugin   string
	Start    func(context.Context) (*launch.Process, error)
	// Connect lacks the credentials and Notice, which the link supplies.
	Connect launch.Connect
	// Auth and Headers may be nil. Auth wins a clash, and gets the challenges.
	Auth, Headers  *credential.Config
	StartupTimeout time.Duration
	// Redact is applied to each page of the tool listing.
	Redact func([]byte) []byte
	// Warn reports a fault that does not stop the link from working.
	Warn func(string)
}

// A Link is one session with a server. Its methods may be called concurrently.
type Link struct {
	spec          Spec
	auth, headers *credential.Source

	// These are set before opened is closed.
	opened  chan struct{}
	err     error
	process *launch.Process
	session *launch.Session

	abort context.CancelFunc

	listingTurn chan struct{}
	listing     atomic.Pointer[Listing]
	changes     atomic.Uint64
	// served is set once more than a listing has worked. Only that ends a run of
	// crashes, since a listing precedes every call.
	served atomic.Bool

	// These belong to the pool's mutex.
	key      Key
	users    int
	retired  bool
	crashed  bool
	lastUsed time.Time
}

// open starts a link after a delay. It does so apart from any caller, so that
// one who gives up does not discard a slow first start.
func open(spec Spec, delay time.Duration) *Link {
	l := &Link{spec: spec, opened: make(chan struct{}), listingTurn: make(chan struct{}, 1)}
	if spec.Auth != nil {
		l.auth = credential.NewSource(*spec.Auth)
	}
	if spec.Headers != nil {
		l.headers = credential.NewSource(*spec.Headers)
	}
	var ctx context.Context
	ctx, l.abort = context.WithTimeout(context.Background(), delay+spec.StartupTimeout)
	go func() {
		defer close(l.opened)
		defer l.abort()
		if delay > 0 {
			select {
			case <-time.After(delay):
			case <-ctx.Done():
			}
		}
		if l.err = l.connect(ctx); l.err != nil && ctx.Err() != nil {
			l.err = fmt.Errorf("%w: %w", ctx.Err(), l.err)
		}
	}()
	return l
}

func (l *Link) connect(ctx context.Context) error {
	var starting errgroup.Group
	for _, source := range []*credential.Source{l.auth, l.headers} {
		if source != nil {
			starting.Go(func() error {
				_, err := source.Get(ctx, nil, credential.Refusal{})
				if errors.Is(err, context.DeadlineExceeded) {
					return sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential in time", source.Plugin())
				}
				return err
			})
		}
	}
	var err error
	l.process, err = l.spec.Start(ctx)
	if err = errors.Join(starting.Wait(), err); err != nil {
		return err
	}

	connect := l.spec.Connect
	connect.Notice = func(method string, _ json.RawMessage) {
		if method == "notifications/tools/list_changed" {
			l.changes.Add(1)
		}
	}
	if l.auth != nil || l.headers != nil {
		connect.Credential = l.credential
	}
	if l.auth != nil {
		connect.ChildEnv = l.auth.Latest().Env
		l.spec.Connect.ChildEnv = connect.ChildEnv
	}
	l.session, err = l.process.Open(ctx, connect)
	return err
}

// Request sends one request.
func (l *Link) Request(ctx context.Context, call launch.Call) (*launch.Reply, error) {
	reply, err := l.session.Request(ctx, call)
	if err == nil {
		l.served.Store(true)
	}
	return reply, err
}

// Frozen reports whether the transport plugin has stopped answering, and if so
// kills it. It tells a stuck plugin from a slow server after a timeout.
func (l *Link) Frozen() bool {
	ctx, cancel := context.WithTimeout(context.Background(), pulseTime)
	defer cancel()
	if _, err := l.process.Describe(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	l.process.Kill()
	return true
}

// ended reports whether the link failed to open or has since closed.
func (l *Link) ended() bool {
	select {
	case <-l.opened:
	default:
		return false
	}
	if l.err != nil {
		return true
	}
	select {
	case <-l.session.Done():
		return true
	default:
		return false
	}
}

// outdated reports whether the server was started with a credential that has changed.
func (l *Link) outdated(ctx context.Context) (bool, error) {
	if len(l.spec.Connect.ChildEnv) == 0 {
		return false, nil
	}
	answer, err := l.auth.Get(ctx, nil, credential.Refusal{})
	return err == nil && !maps.Equal(answer.Env, l.spec.Connect.ChildEnv), err
}

func (l *Link) close() {
	l.abort()
	<-l.opened
	if l.session != nil {
		l.session.Close() // Its goodbye to the server still needs the credentials.
	}
	var stopping sync.WaitGroup
	for _, source := range []*credential.Source{l.auth, l.headers} {
		if source != nil {
			stopping.Go(source.Close)
		}
	}
	if l.process != nil {
		l.process.Stop()
	}
	stopping.Wait()
}

// Lost reports whether err means that the link is of no more use.
func Lost(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	return ok && (e.Kind == sdk.Closed || e.Kind == sdk.SessionLost)
}
