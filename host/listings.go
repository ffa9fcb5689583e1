package host

import (
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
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
