// Package credential gets a connection's credentials from its auth plugins,
// and keeps its grant safe while any number of processes share it.
package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/backoff"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

const (
	resolveTime = 30 * time.Second
	// saveTime outlasts the stale lock of a writer that was killed.
	saveTime = 45 * time.Second
)

// Config binds an auth plugin to a connection.
type Config struct {
	Plugin string
	Start  func(context.Context) (*launch.Process, error)
	// Request has the endpoint, options and variables.
	Request sdk.AuthRequest
	// Headers, if not nil, returns the connection's fixed headers for Request.
	Headers func(context.Context) (map[string]string, error)
	// Vault is nil for a plugin that gets no stored state.
	Vault *Vault
	// Learned is told of each credential before it is used.
	Learned func(*sdk.Credential)
}

// An Answer is a credential, and the grant that it came from.
type Answer struct {
	*sdk.Credential
	Grant      store.Grant
	Generation uint64
}

// A Refusal is a server's challenge to the answer of one generation.
type Refusal struct {
	Challenge  *sdk.Challenge
	Generation uint64
}

// A Source is one auth plugin serving one connection. It starts the plugin
// when first needed, and again if it dies.
type Source struct {
	config Config
	// turn admits one caller at a time to the plugin.
	turn chan struct{}
	// closed ends the work that has nothing to lose by being cut short.
	closed context.Context
	close  context.CancelFunc

	// These belong to whoever has the turn.
	process  *launch.Process
	crashes  backoff.Crashes
	failure  error
	failedAt time.Time

	mu     sync.Mutex
	latest Answer
}

// NewSource makes a source. It starts nothing.
func NewSource(config Config) *Source {
	s := &Source{config: config, turn: make(chan struct{}, 1)}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Plugin returns the plugin's name.
func (s *Source) Plugin() string { return s.config.Plugin }

// Latest returns the last answer, which is zero if there has been none.
func (s *Source) Latest() Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

// Get returns the credential to send with req, which may be nil.
func (s *Source) Get(ctx context.Context, req *sdk.HTTPRequest, refusal Refusal) (Answer, error) {
	asked := time.Now()
	if answer, ok, err := s.cached(req, refusal); ok || err != nil {
		return answer, err
	}
	select {
	case s.turn <- struct{}{}:
	case <-s.closed.Done():
		return Answer{}, errClosed
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}

	// A refresh must be seen through even if its caller leaves, or the token
	// that it rotates is lost. So the work belongs to a goroutine of its own.
	var answer Answer
	done := make(chan error, 1)
	go func() {
		defer func() { <-s.turn }()
		var err error
		answer, err = s.takeTurn(ctx, asked, req, refusal)
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
}

var errClosed = errors.New("the connection was closed")

// A crash is the failure of the plugin itself, which is no loss of the link.
type crash struct{ error }

func (c crash) Unwrap() error { return c.error }

// Crashed reports whether err came of an auth plugin that died or broke the contract.
func Crashed(err error) bool {
	_, ok := errors.AsType[crash](err)
	return ok
}

// cached returns the last answer if it still holds.
func (s *Source) cached(req *sdk.HTTPRequest, refusal Refusal) (Answer, bool, error) {
	grant, err := s.config.Vault.Load()
	if err != nil {
		return Answer{}, false, err
	}
	a := s.Latest()
	return a, a.Credential != nil && bytes.Equal(a.Grant, grant) &&
		(a.Expires.IsZero() || time.Now().Before(a.Expires)) &&
		(req == nil || !a.PerRequest) &&
		(refusal.Challenge == nil || refusal.Generation != a.Generation), nil
}

func (s *Source) takeTurn(ctx context.Context, asked time.Time, req *sdk.HTTPRequest, refusal Refusal) (Answer, error) {
	if answer, ok, err := s.cached(req, refusal); ok || err != nil {
		return answer, err
	}
	// Those who queued behind a failure share it, rather than each repeat it.
	if s.failedAt.After(asked) {
		return Answer{}, s.failure
	}
	answer, err := s.resolve(ctx, req, refusal)
	if err != nil {
		// A 403 is about one request, and says nothing of the others.
		if ctx.Err() == nil && (refusal.Challenge == nil || refusal.Challenge.Status != http.StatusForbidden) {
			s.failure, s.failedAt = err, time.Now()
		}
		return Answer{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	answer.Generation = s.latest.Generation + 1
	s.latest = answer
	return answer, nil
}

// call runs the plugin's Resolve, out of reach of the caller's cancellation.
func (s *Source) call(process *launch.Process, req *sdk.AuthRequest) (*sdk.Credential, error) {
	parent := s.closed
	if req.State != nil {
		parent = context.Background() // It may be rotating a token.
	}
	ctx, cancel := context.WithTimeout(parent, resolveTime)
	defer cancel()
	credential, err := process.Resolve(ctx, req)
	if errors.Is(err, context.DeadlineExceeded) {
		process.Kill()
		return nil, sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential within %v", s.config.Plugin, resolveTime)
	}
	if e, ok := errors.AsType[*sdk.Error](err); ok {
		// Whatever the plugin says, no request to the server came of this.
		e.MaybeExecuted = false
		if e.Kind == sdk.Closed {
			process.Kill()
			s.crashes, err = s.crashes.Add(), crash{err}
		}
		if e.Kind != sdk.Invalid && e.Kind != sdk.AuthRequired {
			e.Kind = sdk.Unavailable
		}
	}
	if err == nil {
		s.crashes = backoff.Crashes{}
		s.config.Learned(credential)
	}
	return credential, err
}

// running returns the plugin's process. The caller has the turn.
func (s *Source) running(ctx context.Context) (*launch.Process, error) {
	if s.closed.Err() != nil {
		return nil, errClosed
	}
	if s.process != nil {
		select {
		case <-s.process.Gone():
			s.process.Kill()
		default:
			return s.process, nil
		}
	}
	select {
	case <-time.After(s.crashes.Delay()):
	case <-s.closed.Done():
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	process, err := s.config.Start(ctx)
	if err != nil {
		s.crashes = s.crashes.Add()
	}
	s.process = process
	return process, err
}

// Close waits for a refresh that is under way, and stops the plugin.
func (s *Source) Close() {
	s.close()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.process != nil {
		s.process.Stop()
	}
}

func unsaved(err error) error {
	return &sdk.Error{
		Kind:    sdk.Unavailable,
		Message: fmt.Sprintf("cannot save the credential: %v", err),
		Hint:    "Make the agent directory writable, or free some disk space, and try again.",
	}
}
