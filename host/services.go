package host

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/internal/base/rank"
)

// A Service is a catalog entry or a user's server, with the state of its
// accounts. Its JSON is what Prime Agent calls a plugin row.
type Service struct {
	ID    string `json:"serviceId"`
	Label string `json:"label"`
	// Status is the best among its accounts.
	Status Status `json:"connectionStatus"`
	// Connectable is set if [Host.Login] is the next step.
	Connectable       bool     `json:"connectable"`
	UsesOAuth         bool     `json:"usesOAuth"`
	Source            Source   `json:"source"`
	ConnectionIDs     []string `json:"connectionIds"`
	AddAccountAllowed bool     `json:"addAccountAllowed,omitempty"`
	LoginPending      bool     `json:"loginPending,omitempty"`
	Aliases           []string `json:"aliases,omitempty"`
	Description       string   `json:"description,omitempty"`
	Category          string   `json:"category,omitempty"`
	Publisher         string   `json:"publisher,omitempty"`
	DocsURL           string   `json:"docsUrl,omitempty"`
	SetupHint         string   `json:"setupHint,omitempty"`
	Unverified        bool     `json:"unverified,omitempty"`
	VerifiedAt        int64    `json:"verifiedAt,omitempty"`
	ToolCount         *int     `json:"toolCount,omitempty"`

	// Accounts are the connections behind ConnectionIDs.
	Accounts []Connection `json:"-"`
	// Caution and Note are for the user to read before connecting. Either may be empty.
	Caution, Note string `json:"-"`

	entry *catalog.Entry
}

// Endpoint is the URL or command line, fit to show.
func (s Service) Endpoint() string {
	if len(s.Accounts) > 0 {
		return s.Accounts[0].Endpoint
	}
	if s.entry == nil {
		return ""
	}
	return planOf(s.entry).display()
}

// Setup is what the service needs, or nil unless its Status is [StatusSetupRequired].
func (s Service) Setup() *Setup {
	if s.Status != StatusSetupRequired || s.entry == nil {
		return nil
	}
	return setupOf(s.entry)
}

// A ServiceQuery picks a page of services. The zero value is the first page of all.
type ServiceQuery struct {
	// Text, if not blank, keeps the services that match its words, best first.
	// Otherwise those in use come first, and the rest by label.
	Text string
	// Status, if not empty, keeps the services in that state.
	Status Status
	// Limit is 50 if zero, and at most 200.
	Limit int
	// Cursor is the NextCursor of the page before.
	Cursor string
}

// A ServicePage is one page of services.
type ServicePage struct {
	Services []Service `json:"plugins"`
	// NextCursor is nil on the last page.
	NextCursor *string `json:"nextCursor"`
}

// Services lists or searches the services. It starts nothing and sends nothing.
func (h *Host) Services(query ServiceQuery) (*ServicePage, error) {
	page, err := h.servicePage(query)
	return page, h.public(err)
}

// SearchServices returns the best matches for query, with no further page.
// limit is 10 if zero, and at most 50.
func (h *Host) SearchServices(query string, limit int) (*ServicePage, error) {
	limit, err := checkSearch(query, limit, 10)
	if err != nil {
		return nil, err
	}
	page, err := h.Services(ServiceQuery{Text: query, Limit: limit})
	if err == nil {
		page.NextCursor = nil
	}
	return page, err
}

// Service returns one service.
func (h *Host) Service(id string) (Service, error) {
	services, err := h.services("")
	if err != nil {
		return Service{}, h.public(err)
	}
	if i := slices.IndexFunc(services, func(s Service) bool { return s.ID == id }); i >= 0 {
		return services[i], nil
	}
	return Service{}, h.public(h.unknownService(id))
}

func (h *Host) servicePage(query ServiceQuery) (*ServicePage, error) {
	limit, err := checkLimit(query.Limit, 50, 200)
	if err != nil {
		return nil, err
	}
	offset, err := strconv.ParseUint(cmp.Or(query.Cursor, "0"), 10, 31)
	if err != nil {
		return nil, errorf(CodeUsage, "the cursor is not one that a page of services gave")
	}
	if query.Status != "" && query.Status.Label() == "" {
		return nil, errorf(CodeUsage, "%q is not a status", query.Status).
			hint("Use not_connected, pending, connected, error, setup_required or disabled.")
	}
	services, err := h.services(strings.TrimSpace(query.Text))
	if err != nil {
		return nil, err
	}
	if query.Status != "" {
		services = slices.DeleteFunc(services, func(s Service) bool { return s.Status != query.Status })
	}
	start := min(int(offset), len(services))
	end := min(start+limit, len(services))
	page := &ServicePage{Services: append([]Service{}, services[start:end]...)}
	if end < len(services) {
		page.NextCursor = new(strconv.Itoa(end))
	}
	return page, nil
}

// services returns those that match text, or all of them, in order.
func (h *Host) services(text string) ([]Service, error) {
	connections, err := h.connections()
	if err != nil {
		return nil, err
	}
	all := h.catalog()
	inUse := servicesInUse(connections, all)
	services := make([]Service, 0, len(inUse))
	taken := map[string]bool{}
	add := func(s Service) {
		if !taken[s.ID] {
			services, taken[s.ID] = append(services, s), true
		}
	}
	addEntries := func(entries []*catalog.Entry) {
		for _, entry := range entries {
			if i := slices.IndexFunc(inUse, func(s Service) bool { return s.ID == entry.ID }); i >= 0 {
				add(inUse[i])
			} else {
				add(serviceRow(entry))
			}
		}
	}

	if text == "" {
		addEntries(all.Entries())
		for _, s := range inUse {
			add(s)
		}
		slices.SortFunc(services, func(a, b Service) int {
			if byUse := cmp.Compare(a.precedence(), b.precedence()); byUse != 0 {
				return byUse
			}
			return cmp.Or(cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)), cmp.Compare(a.ID, b.ID))
		})
		return services, nil
	}

	// What the user has named comes first, after any exact name in the catalog.
	entries := all.Search(text)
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

func serviceRow(entry *catalog.Entry) Service {
	s := Service{
		ID:            entry.ID,
		Label:         entry.Label,
		Status:        StatusNotConnected,
		Connectable:   entry.Setup == nil,
		UsesOAuth:     planOf(entry).usesOAuth(),
		Source:        SourceCatalog,
		ConnectionIDs: []string{},
		Aliases:       entry.Aliases,
		Description:   entry.Description,
		Category:      entry.Category,
		Publisher:     entry.Publisher,
		DocsURL:       entry.DocsURL,
		Unverified:    !entry.Verified,
		Caution:       entry.Caution(),
		Note:          entry.Note,
		entry:         entry,
	}
	if entry.Setup != nil {
		s.Status, s.SetupHint = StatusSetupRequired, setupHint(entry)
	}
	return s
}

// servicesInUse groups connections by their service.
func servicesInUse(connections []Connection, all *catalog.Catalog) (services []Service) {
	bestFirst := []Status{StatusConnected, StatusPending, StatusError, StatusNotConnected, StatusSetupRequired, StatusDisabled}
	for _, c := range connections {
		id := cmp.Or(c.ServiceID, c.ID)
		i := slices.IndexFunc(services, func(s Service) bool { return s.ID == id })
		if i < 0 {
			s := Service{ID: id, Label: strings.TrimSuffix(c.Label, " ("+c.ID+")"), Source: c.Source}
			if entry, ok := all.Lookup(id); ok && c.Source == SourceCatalog {
				s = serviceRow(entry)
			}
			i, services = len(services), append(services, s)
		}
		s := &services[i]
		if len(s.Accounts) == 0 || slices.Index(bestFirst, c.Status) < slices.Index(bestFirst, s.Status) {
			s.Status, s.SetupHint, s.VerifiedAt, s.ToolCount, s.UsesOAuth = c.Status, c.SetupHint, c.VerifiedAt, c.ToolCount, c.UsesOAuth
			s.Connectable = (c.CanLogin || c.Source == SourceCatalog) && c.SetupHint == "" && (c.Status == StatusNotConnected || c.Status == StatusError)
			s.AddAccountAllowed = c.signsIn && c.Status != StatusNotConnected && c.Status != StatusDisabled
		}
		s.LoginPending = s.LoginPending || c.LoginPending
		s.Accounts, s.ConnectionIDs = append(s.Accounts, c), append(s.ConnectionIDs, c.ID)
	}
	return services
}

// precedence is Prime Agent's order of rows.
func (s *Service) precedence() int {
	return slices.Index([]bool{s.Status == StatusConnected, s.LoginPending, s.Status == StatusPending, s.Connectable, len(s.Accounts) > 0, true}, true)
}
