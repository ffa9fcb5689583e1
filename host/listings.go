package host

import (
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/search"
)

// A Listing is the tools that a connection listed last, in any process, and that
// its policy allows today. It does not show that the connection works.
type Listing struct {
	Connection string `json:"connectionId"`
	Tools      []Tool `json:"tools"`
	// Info is nil if the transport plugin does not report it.
	Info *ServerInfo `json:"-"`
	// Stale is set if it is empty or a day old. [Host.Tools] renews it.
	Stale bool `json:"-"`
}

func listingOf(t *resolve.Target, stored *listings.Listing) *Listing {
	return &Listing{t.ID, allowedTools(t, stored), stored.Info.Under(&t.Policy), listings.IsStale(t, stored)}
}

// StoredListing returns a connection's stored listing. There is none if its
// settings or login have changed since. It reads only files.
func (h *Host) StoredListing(id string) (*Listing, bool) {
	t, err := h.view().Resolve(id)
	if err != nil {
		return nil, false
	}
	stored := h.listings.Load(t)
	if stored == nil {
		return nil, false
	}
	return listingOf(t, stored), true
}

// StoredListings returns the stored listings of all usable connections, and the
// ids of those that have none. [Host.Tools] stores one. It reads only files.
func (h *Host) StoredListings() (stored []*Listing, missing []string, err error) {
	sources, err := h.searcher().Stored()
	for _, s := range sources {
		switch {
		case s.Listing != nil:
			stored = append(stored, listingOf(s.Target, s.Listing))
		case s.State.Usable():
			missing = append(missing, s.Target.ID)
		}
	}
	return stored, missing, failure.Worded(err)
}

// Revision changes whenever the settings, a login, a secret, a profile, a review or
// a stored listing does. It is cheap enough to poll.
func (h *Host) Revision() string {
	revision := listings.Revision(h.resolver)
	if project := h.view().ProjectView(); project != nil {
		revision += listings.Revision(project.Resolver)
	}
	return revision
}

// A StoredTool is a tool of a stored listing.
type StoredTool struct {
	Connection string
	Tool       Tool
	// ReadOnly is as for [Host.IsReadOnly].
	ReadOnly bool
}

// SearchStored is [Host.SearchTools] for a caller that cannot wait. It starts
// nothing, and leaves out the connections that have no stored listing.
func (h *Host) SearchStored(query string, limit int) (found []StoredTool, err error) {
	sources, err := h.searcher().Stored()
	var scopes []search.Scope
	policies := map[string]*resolve.Policy{}
	for _, s := range sources {
		if s.Listing != nil {
			scopes = append(scopes, search.Scope{Connection: s.Target.ID, Listing: s.Listing, Policy: s.Target.Policy})
			policies[s.Target.ID] = &s.Target.Policy
		}
	}
	for _, match := range search.Rank(query, scopes, limit) {
		tool := Tool(slices.Clone(match.Definition))
		found = append(found, StoredTool{match.Connection, tool, policies[match.Connection].IsReadOnly(tool.Name(), match.Definition)})
	}
	return found, failure.Worded(err)
}
