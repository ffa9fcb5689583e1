// Package credential gets a connection's credentials from its auth plugins,
// and keeps its grant safe while any number of processes share it.
package credential

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// Config binds an auth plugin to a connection.
type Config struct {
	Plugin string
	Start  func(context.Context) (*launch.Process, error)
	// Request has the endpoint, options, variables and tls settings.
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

// holdsFor reports whether a came from grant and has not expired.
func (a Answer) holdsFor(grant store.Grant) bool {
	return a.Credential != nil && bytes.Equal(a.Grant, grant) && (a.Expires.IsZero() || time.Now().Before(a.Expires))
}

func (a Answer) perRequest() bool { return a.Credential != nil && a.PerRequest }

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
	plugin   plugin
	failure  error
	failedAt time.Time
	// current is the first generation that used the token now in use. A
	// refusal of an earlier generation has been dealt with.
	current uint64
	// renewal is the last answer for which the plugin was free to spend a token.
	renewal Answer
	// unsaved is a grant that was issued and is not yet on disk.
	unsaved *issued

	mu     sync.Mutex
	latest Answer
}

// NewSource makes a source. It starts nothing.
func NewSource(config Config) *Source {
	s := &Source{config: config, turn: make(chan struct{}, 1)}
	s.closed, s.close = context.WithCancel(context.Background())
	s.plugin = plugin{
		name:   config.Plugin,
		closed: s.closed,
		start:  func(ctx context.Context) (process, error) { return config.Start(ctx) },
	}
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

var errClosed = errors.New("the connection was closed")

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

// cached returns the last answer if it still holds.
func (s *Source) cached(req *sdk.HTTPRequest, refusal Refusal) (answer Answer, ok bool, err error) {
	grant, err := s.config.Vault.Load()
	if err != nil {
		return Answer{}, false, err
	}
	latest := s.Latest()
	needsSigning := req != nil && latest.perRequest()
	refused := refusal.Challenge != nil && refusal.Generation == latest.Generation
	return latest, latest.holdsFor(grant) && !needsSigning && !refused, nil
}

func (s *Source) takeTurn(ctx context.Context, asked time.Time, req *sdk.HTTPRequest, refusal Refusal) (Answer, error) {
	if answer, ok, err := s.cached(req, refusal); ok || err != nil {
		return answer, err
	}
	// Those who queued behind a failure share it, rather than each repeat it.
	if s.failedAt.After(asked) {
		return Answer{}, s.failure
	}
	challenge := refusal.Challenge
	if refusal.Generation < s.current || wantsNonce(challenge) {
		challenge = nil
	}
	wasPerRequest := s.Latest().perRequest()
	answer, err := s.next(ctx, req, challenge)
	if err == nil && answer.PerRequest && !wasPerRequest && req != nil {
		// The plugin has only now asked to see each request.
		answer, err = s.next(ctx, req, nil)
	}
	if err != nil && ctx.Err() == nil && !concernsOneRequest(challenge) {
		s.failure, s.failedAt = err, time.Now()
	}
	return answer, err
}

// next gets a new answer and makes it the latest.
func (s *Source) next(ctx context.Context, req *sdk.HTTPRequest, challenge *sdk.Challenge) (Answer, error) {
	answer, err := s.resolve(ctx, req, challenge)
	if err != nil {
		return Answer{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	answer.Generation = s.latest.Generation + 1
	onlySignedAgain := answer.PerRequest && challenge == nil && bytes.Equal(answer.Grant, s.latest.Grant)
	if !onlySignedAgain {
		s.current = answer.Generation
	}
	s.latest = answer
	return answer, nil
}

// Close waits for a refresh that is under way, and stops the plugin.
func (s *Source) Close() {
	s.close()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	_ = s.saveUnsaved(context.Background()) // Its caller was told that saving failed.
	s.plugin.stop()
}
