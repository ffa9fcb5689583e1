package kept

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// What a store holds at most, over all of its clients.
const (
	maxResults = 64
	maxBytes   = 256 << 20
	// lifetime is counted from a result's last use.
	lifetime = 30 * time.Minute
)

// A Store holds the large results of any number of clients. A client is known by
// its context, and its results go when that ends. The zero value is ready, and
// safe for concurrent use.
type Store struct {
	mu sync.Mutex
	// entries has the one that was used longest ago first.
	entries []*entry
}

type entry struct {
	id     string
	client context.Context
	// data holds the body, and then the whole result if that has more to it.
	data           io.ReaderAt
	bodySize, size int
	expiry         *time.Timer
	stopWatching   func() bool
}

// keep stores a result, makes room for it, and returns its id.
func (s *Store) keep(client context.Context, body, whole string) string {
	e := &entry{id: rand.Text(), client: client, bodySize: len(body), size: len(body) + len(whole)}
	if file, err := writeNameless(body, whole); err == nil {
		e.data = file
	} else {
		// The call cannot be repeated, so a full disk must not lose its result.
		e.data = strings.NewReader(strings.Clone(body) + whole)
	}
	drop := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.remove(e)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.entries) > 0 && (len(s.entries) >= maxResults || s.size()+e.size > maxBytes) {
		s.remove(s.firstToGo())
	}
	e.expiry, e.stopWatching = time.AfterFunc(lifetime, drop), context.AfterFunc(client, drop)
	s.entries = append(s.entries, e)
	return e.id
}

// writeNameless writes a file that has no name, so no other program finds it, and
// it goes with this process however that ends.
func writeNameless(parts ...string) (*os.File, error) {
	file, err := os.CreateTemp("", "prime-result-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		// Windows removes no file that is open.
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	for _, part := range parts {
		if _, err := file.WriteString(part); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

func (s *Store) size() (total int) {
	for _, e := range s.entries {
		total += e.size
	}
	return total
}

// firstToGo returns the stalest result of the client that takes up the most, so
// that a busy client pushes out its own results and not another's.
func (s *Store) firstToGo() *entry {
	shares := map[context.Context]int{}
	for _, e := range s.entries {
		shares[e.client] += max(e.size, maxBytes/maxResults)
	}
	return slices.MaxFunc(s.entries, func(a, b *entry) int { return shares[a.client] - shares[b.client] })
}

func (s *Store) remove(e *entry) {
	s.entries = slices.DeleteFunc(s.entries, func(other *entry) bool { return other == e })
	e.expiry.Stop()
	e.stopWatching()
	if file, ok := e.data.(io.Closer); ok {
		_ = file.Close() // Nothing that it holds is wanted.
	}
}

// use returns a client's result and renews it, or nil.
func (s *Store) use(client context.Context, id string) *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.entries, func(e *entry) bool { return e.id == id && e.client == client })
	if i < 0 {
		return nil
	}
	e := s.entries[i]
	s.entries = append(slices.Delete(s.entries, i, i+1), e)
	e.expiry.Reset(lifetime)
	return e
}

func (e *entry) body() *io.SectionReader { return io.NewSectionReader(e.data, 0, int64(e.bodySize)) }
