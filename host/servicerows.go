package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rank"
)

// findServices returns the services that match text, best first. If text is
// empty it returns all, with those in use first.
func findServices(view *resolve.View, text string) ([]Service, error) {
	connections, err := connectionRows(view)
	if err != nil {
		return nil, err
	}
	inUse, positions := servicesInUse(view, connections)
	var services []Service
	added := map[string]bool{}
	add := func(s Service) {
		if !added[s.ID] {
			services, added[s.ID] = append(services, s), true
		}
	}
	addEntries := func(entries []*catalog.Entry) {
		for _, entry := range entries {
			if i, ok := positions[entry.ID]; ok {
				add(inUse[i])
			} else {
				add(serviceRow(view, entry))
			}
		}
	}

	if text == "" {
		for _, s := range inUse {
			add(s)
		}
		addEntries(view.Catalog().Entries())
		slices.SortFunc(services, compareServices)
		return services, nil
	}

	// What the user has named comes first, after any exact name in the catalog.
	entries := view.Catalog().Search(text)
	if len(entries) > 0 && (strings.EqualFold(entries[0].ID, text) || strings.EqualFold(entries[0].Label, text)) {
		addEntries(entries[:1])
	}
	documents := make([]rank.Document, len(inUse))
	for i, s := range inUse {
		documents[i] = rank.Document{Name: s.ID, Titles: []string{s.Label}, Extra: s.ConnectionIDs}
	}
	for _, hit := range rank.NewIndex(documents).Search(text) {
		add(inUse[hit.Index])
	}
	addEntries(entries)
	return services, nil
}

func serviceRow(view *resolve.View, entry *catalog.Entry) Service {
	s := Service{
		ID:            entry.ID,
		Label:         entry.Label,
		Status:        StatusNotConnected,
		UsesOAuth:     resolve.PlanOf(entry).UsesOAuth(),
		Source:        SourceCatalog,
		ConnectionIDs: []string{},
		Aliases:       slices.Clone(entry.Aliases),
		Description:   entry.Description,
		Category:      entry.Category,
		Publisher:     entry.Publisher,
		DocsURL:       entry.DocsURL,
		Unverified:    !entry.Verified,
		Caution:       entry.Caution(),
		Note:          entry.Note,
		entry:         entry,
	}
	s.missingPlugin = view.MissingPlugin(entry)
	switch {
	case s.missingPlugin != nil:
		s.Status, s.SetupHint = StatusSetupRequired, s.missingPlugin.Hint()
	case entry.Setup != nil:
		s.Status, s.SetupHint = StatusSetupRequired, resolve.SetupHint(entry)
	default:
		s.Connectable = true
	}
	return s
}

// servicesInUse groups connections by their service, and gives the position of each by its id.
func servicesInUse(view *resolve.View, connections []Connection) (services []Service, positions map[string]int) {
	positions = map[string]int{}
	for _, c := range connections {
		id := cmp.Or(c.ServiceID, c.ID)
		if _, seen := positions[id]; !seen {
			s := Service{ID: id, Label: c.serviceLabel, Source: c.Source}
			if entry, ok := view.Catalog().Lookup(id); ok && c.Source == SourceCatalog {
				s = serviceRow(view, entry)
			}
			positions[id], services = len(services), append(services, s)
		}
		services[positions[id]].addAccount(c)
	}
	return services, positions
}

// addAccount adds a connection. The service shows the state of its best one.
func (s *Service) addAccount(c Connection) {
	bestFirst := []Status{StatusConnected, StatusPending, StatusError, StatusNotConnected, StatusSetupRequired, StatusDisabled}
	if len(s.Accounts) == 0 || slices.Index(bestFirst, c.Status) < slices.Index(bestFirst, s.Status) {
		s.Status, s.SetupHint, s.UsesOAuth = c.Status, c.SetupHint, c.UsesOAuth
		s.VerifiedAt, s.ToolCount = c.VerifiedAt, c.ToolCount
		s.Connectable = (c.CanLogin || c.Source == SourceCatalog) && c.SetupHint == "" && (c.Status == StatusNotConnected || c.Status == StatusError)
		s.AddAccountAllowed = c.signsIn && c.Status != StatusNotConnected && c.Status != StatusDisabled
	}
	s.LoginPending = s.LoginPending || c.LoginPending
	s.Accounts, s.ConnectionIDs = append(s.Accounts, c), append(s.ConnectionIDs, c.ID)
}

// compareServices is Prime Agent's order of rows.
func compareServices(a, b Service) int {
	if byUse := cmp.Compare(a.precedence(), b.precedence()); byUse != 0 {
		return byUse
	}
	return cmp.Or(cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)), cmp.Compare(a.ID, b.ID))
}

func (s *Service) precedence() int {
	switch {
	case s.Status == StatusConnected:
		return 0
	case s.LoginPending:
		return 1
	case s.Status == StatusPending:
		return 2
	case s.Connectable:
		return 3
	case len(s.Accounts) > 0:
		return 4
	}
	return 5
}
