// Package catalog loads and searches the services that a user can connect: the
// bundled ones, and those in the user's own files. It starts no process and
// sends nothing.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prime-mcp/prime/internal/base/rank"
)

// A Catalog is an immutable set of services, safe for concurrent use.
type Catalog struct {
	entries  []*Entry // sorted by id
	problems []error
	files    []file // what it was built from, to tell when it is stale
	index    func() *rank.Index
}

var lastLoaded atomic.Pointer[Catalog]

// Load returns the bundled services and those in the files at paths. A file
// with any fault is skipped whole and reported by [Catalog.Problems]. While the
// files' contents stay the same, Load returns the same Catalog.
func Load(paths []string) *Catalog {
	var files []file
	for i, path := range paths {
		if !slices.Contains(paths[:i], path) {
			files = append(files, readFile(path))
		}
	}
	if last := lastLoaded.Load(); last != nil && slices.EqualFunc(last.files, files, file.equal) {
		return last
	}

	entries := bundledEntries()
	var problems []error
	definedIn := map[string]string{}
	for _, f := range files {
		local, err := f.entries()
		if err != nil {
			problems = append(problems, err)
		}
		for _, e := range local {
			if first, taken := definedIn[e.ID]; taken {
				problems = append(problems, shadowed(f.path, e.ID, first))
				continue
			}
			definedIn[e.ID] = f.path
			entries = append(entries, e)
		}
	}
	c := newCatalog(entries)
	c.files, c.problems = files, problems
	lastLoaded.Store(c)
	return c
}

func newCatalog(entries []*Entry) *Catalog {
	slices.SortFunc(entries, func(a, b *Entry) int { return strings.Compare(a.ID, b.ID) })
	return &Catalog{entries: entries, index: sync.OnceValue(func() *rank.Index {
		docs := make([]rank.Document, len(entries))
		for i, e := range entries {
			docs[i] = rank.Document{
				Name:     e.ID,
				Titles:   append([]string{e.Label}, e.Aliases...),
				Keywords: e.Keywords,
				Text:     e.Description + "\n" + e.Category + "\n" + e.Publisher,
				Extra:    []string{e.DocsURL},
			}
		}
		return rank.NewIndex(docs)
	})}
}

// Entries returns every service, sorted by id.
func (c *Catalog) Entries() []*Entry { return slices.Clone(c.entries) }

// Lookup returns the service with this id.
func (c *Catalog) Lookup(id string) (*Entry, bool) {
	i, ok := slices.BinarySearchFunc(c.entries, id, func(e *Entry, id string) int { return strings.Compare(e.ID, id) })
	if !ok {
		return nil, false
	}
	return c.entries[i], true
}

// Problems returns why files or entries were skipped.
func (c *Catalog) Problems() []error { return slices.Clone(c.problems) }

// Search returns the services that match query, best first. A blank query
// finds nothing.
func (c *Catalog) Search(query string) []*Entry {
	hits := c.index().Search(query)
	for i, hit := range hits {
		hits[i].Score *= c.entries[hit.Index].prominence()
	}
	slices.SortFunc(hits, func(a, b rank.Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index) })
	found := make([]*Entry, len(hits))
	for i, hit := range hits {
		found[i] = c.entries[hit.Index]
	}
	return found
}

// prominence decides between similar matches. A service that many catalogs
// list is more likely the one meant, and so is one that the user added.
func (e *Entry) prominence() float64 {
	const perSource, mostSources = 0.03, 8
	if e.Local || e.Verified {
		return 1 + perSource*mostSources
	}
	return 1 + perSource*float64(min(len(e.Sources), mostSources))
}
