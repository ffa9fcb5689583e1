// Package search finds tools across connections, from their stored listings.
package search

import (
	"cmp"
	"context"
	"errors"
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

// A Searcher finds listings for one caller.
type Searcher struct {
	View   *resolve.View
	Cache  *listings.Cache
	Client *conn.Client
}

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
func (s Searcher) Stored() ([]*Source, error) {
	targets, err := s.View.All()
	if err != nil {
		return nil, err
	}
	sources := make([]*Source, len(targets))
	err = inParallel(len(targets), func(i int) error {
		state, err := targets[i].State()
		sources[i] = &Source{Target: targets[i], State: state, Err: state.Next}
		if state.Usable() {
			sources[i].Listing = s.Cache.Load(targets[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Cache.Retain(func(id string) bool {
		_, found := slices.BinarySearchFunc(targets, id, func(t *resolve.Target, id string) int { return cmp.Compare(t.ID, id) })
		return found
	})
	return slices.DeleteFunc(sources, func(source *Source) bool { return source.State.Status == resolve.Disabled }), nil
}

// inParallel calls work for each of n items, on every processor.
func inParallel(n int, work func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}

// All is [Searcher.Stored], with the first few listings that are missing fetched side by side.
func (s Searcher) All(ctx context.Context) ([]*Source, error) {
	sources, err := s.Stored()
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(sources), func(source *Source) bool { return !source.State.Usable() || s.isCurrent(source) })
	// Those that failed go last, and take turns, so that they keep no other out for ever.
	slices.SortStableFunc(missing, func(a, b *Source) int { return cmp.Compare(a.failedAt(), b.failedAt()) })

	var opening errgroup.Group
	for i, source := range missing {
		// A listing that is merely old is better than none, if the server is slow or down.
		if source.Listing != nil && (len(source.Listing.Tools) == 0 || s.Client.HasChanged(source.Target)) {
			source.Listing = nil
		}
		if source.Deferred = i >= maxOpened; !source.Deferred {
			opening.Go(func() error { return s.fetchInTime(ctx, source) })
		}
	}
	return sources, opening.Wait()
}

// One returns a single connection's listing, and waits as long as that takes.
func (s Searcher) One(ctx context.Context, id string) (*Source, error) {
	t, err := s.View.Usable(id)
	if err != nil {
		return nil, err
	}
	source := &Source{Target: t, Listing: s.Cache.Load(t)}
	if s.isCurrent(source) {
		return source, nil
	}
	return source, s.fetch(ctx, source)
}

func (s Searcher) isCurrent(source *Source) bool {
	return source.Listing != nil && !s.Client.HasChanged(source.Target) && !listings.IsStale(source.Target, source.Listing)
}

func (s Searcher) fetch(ctx context.Context, source *Source) error {
	t := source.Target
	if list := t.View.Sharing.List; list != nil && t.Entry.KeepAlive {
		// A second copy might fail on the lock of the session's.
		if err := list(ctx, t.ID); err != nil {
			return err
		}
		if source.Listing = s.Cache.Load(t); s.isCurrent(source) {
			return nil
		}
	}
	return s.Client.Do(ctx, t, func(op *conn.Operation) error {
		listing, err := op.Tools(ctx)
		if err == nil {
			source.Listing = listing
		}
		return err
	})
}

// fetchInTime keeps a failure in source, and returns one only if the search itself has ended.
func (s Searcher) fetchInTime(ctx context.Context, source *Source) error {
	limited, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	err := s.fetch(limited, source)
	if err == nil || ctx.Err() != nil {
		return err
	}
	source.Err = failure.From(err)
	lastError := source.State.LastError
	if limited.Err() != nil {
		lastError = resolve.LastErrorTimeout
	}
	if t := source.Target; lastError != "" && source.Err.Code != failure.Credentials {
		// The time of this try decides whose turn it is in the next search.
		t.Record(ctx, resolve.Verification{Status: resolve.Pending, LastError: lastError, Grant: t.Grant(), Requested: true})
	}
	return nil
}

func (s *Source) failedAt() int64 {
	record, _ := s.Target.View.Files.Record(s.Target.ID)
	if s.State.LastError == "" || record == nil {
		return 0
	}
	return record.UpdatedAt
}

// Summary says why there is no listing, with no text from the server, and names
// the exception that Python would raise.
func (s *Source) Summary() (exception, reason string) {
	switch {
	case s.Deferred:
		return "RuntimeError", "its tools have not been listed yet, and one search opens at most 8 connections; search again"
	case errors.Is(s.Err, context.DeadlineExceeded):
		return "TimeoutError", "it did not answer in time; search it alone to wait longer"
	case s.Err.Code == failure.Credentials:
		return "McpCredentialsUnavailable", "the user has to connect it again"
	case s.Err.Code == failure.Discovery:
		return "McpDiscoveryError", "its tools could not be listed"
	case s.Err.Code == failure.Startup:
		return "McpStartupError", "it could not be started or reached"
	}
	return "RuntimeError", "it could not be searched"
}
