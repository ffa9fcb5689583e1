// Package search finds tools across connections, from their stored listings.
package search

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

const (
	// maxOpened bounds how many servers one search starts.
	maxOpened = 8
	// openTimeout is how long a search of several connections waits for any one.
	openTimeout = 5 * time.Second
)

// A Source is one connection's part in a search.
type Source struct {
	Target *resolve.Target
	State  resolve.State
	// Listing is nil if there is none to search. Err or Deferred may then say why.
	Listing *listings.Listing
	Err     *failure.Error
	// Deferred is set if the search had already opened as many as it may.
	Deferred bool
}

// Stored returns every connection that is switched on, with its stored listing
// if it is usable and has one. It starts nothing.
func Stored(view *resolve.View) ([]*Source, error) {
	targets, err := view.All()
	if err != nil {
		return nil, err
	}
	sources := make([]*Source, len(targets))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range targets {
		reading.Go(func() error {
			state, err := t.State()
			sources[i] = &Source{Target: t, State: state, Err: state.Next}
			if state.Usable() {
				sources[i].Listing = listings.Load(t)
			}
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sources, func(s *Source) bool { return s.State.Status == resolve.Disabled }), nil
}

// All is [Stored], with the first few listings that are missing fetched side by side.
func All(ctx context.Context, view *resolve.View, client *conn.Client, caller conn.Caller) ([]*Source, error) {
	sources, err := Stored(view)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(sources), func(s *Source) bool {
		return !s.State.Usable() || s.Listing != nil && !client.HasChanged(s.Target)
	})
	// Those that failed go last, and take turns, so that they keep no other out for ever.
	slices.SortStableFunc(missing, func(a, b *Source) int { return cmp.Compare(a.failedAt(), b.failedAt()) })

	var opening errgroup.Group
	for i, s := range missing {
		s.Listing, s.Deferred = nil, i >= maxOpened
		if !s.Deferred {
			opening.Go(func() error { return s.fetchInTime(ctx, client, caller) })
		}
	}
	return sources, opening.Wait()
}

// One returns a single connection's listing, and waits as long as that takes.
func One(ctx context.Context, t *resolve.Target, client *conn.Client, caller conn.Caller) (*Source, error) {
	s := &Source{Target: t, Listing: listings.Load(t)}
	if s.Listing != nil && !client.HasChanged(t) {
		return s, nil
	}
	return s, s.fetch(ctx, client, caller)
}

func (s *Source) failedAt() int64 {
	record, _ := s.Target.View.Files.Record(s.Target.ID)
	if s.State.LastError == "" || record == nil {
		return 0
	}
	return record.UpdatedAt
}

func (s *Source) fetch(ctx context.Context, client *conn.Client, caller conn.Caller) error {
	return client.Do(ctx, s.Target, caller, func(op *conn.Operation) (err error) {
		s.Listing, err = op.Tools(ctx)
		return err
	})
}

// fetchInTime keeps a failure in s, and returns one only if the search itself has ended.
func (s *Source) fetchInTime(ctx context.Context, client *conn.Client, caller conn.Caller) error {
	limited, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	err := s.fetch(limited, client, caller)
	if err == nil || ctx.Err() != nil {
		return err
	}
	s.Err = failure.From(err)
	lastError := s.State.LastError
	if limited.Err() != nil {
		lastError = resolve.LastErrorTimeout
	}
	if lastError != "" && s.Err.Code != failure.Credentials {
		// The time of this try decides whose turn it is in the next search.
		s.Target.Record(ctx, resolve.Verification{Status: resolve.Pending, LastError: lastError, Grant: s.Target.Grant(), Requested: true})
	}
	return nil
}

// Summary says why there is no listing, with no text from the server. It begins
// with the exception that Python would raise, as Prime Agent's does.
func (s *Source) Summary() string {
	switch {
	case s.Deferred:
		return "RuntimeError: its tools have not been listed yet, and one search opens at most 8 connections; search again"
	case s.Err.Context == context.DeadlineExceeded: //nolint:errorlint // The field holds only the bare error.
		return "TimeoutError: it did not answer in time; search it alone to wait longer"
	case s.Err.Code == failure.Credentials:
		return "McpCredentialsUnavailable: the user has to connect it again"
	case s.Err.Code == failure.Discovery:
		return "McpDiscoveryError: its tools could not be listed"
	case s.Err.Code == failure.Startup:
		return "McpStartupError: it could not be started or reached"
	}
	return "RuntimeError: it could not be searched"
}
