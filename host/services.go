package host

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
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

	entry         *catalog.Entry
	missingPlugin *resolve.MissingPlugin
}

// Endpoint is the URL or command line, fit to show.
func (s Service) Endpoint() string {
	if len(s.Accounts) > 0 {
		return s.Accounts[0].Endpoint
	}
	if s.entry == nil {
		return ""
	}
	return resolve.PlanOf(s.entry).Display()
}

// Setup is what the service needs, or nil unless its Status is [StatusSetupRequired].
func (s Service) Setup() *Setup {
	if s.Status != StatusSetupRequired || s.entry == nil {
		return nil
	}
	if s.missingPlugin != nil {
		return &Setup{Kind: "plugin", Reason: s.missingPlugin.Reason, Command: s.missingPlugin.Command}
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
	page, err := servicePage(h.view(), query)
	return page, failure.Worded(err)
}

// SearchServices returns the best matches for query, with no further page.
// limit is 10 if zero, and at most 50.
func (h *Host) SearchServices(query string, limit int) (*ServicePage, error) {
	limit, err := checkSearch(query, limit, 10)
	if err != nil {
		return nil, failure.Worded(err)
	}
	page, err := h.Services(ServiceQuery{Text: query, Limit: limit})
	if err == nil {
		page.NextCursor = nil
	}
	return page, err
}

// Service returns one service.
func (h *Host) Service(id string) (Service, error) {
	view := h.view()
	services, err := findServices(view, "")
	if err != nil {
		return Service{}, failure.Worded(err)
	}
	if i := slices.IndexFunc(services, func(s Service) bool { return s.ID == id }); i >= 0 {
		return services[i], nil
	}
	return Service{}, failure.Worded(view.UnknownService(id))
}

func servicePage(view *resolve.View, query ServiceQuery) (*ServicePage, error) {
	limit, err := checkLimit(query.Limit, 50, 200)
	if err != nil {
		return nil, err
	}
	offset, err := strconv.ParseUint(cmp.Or(query.Cursor, "0"), 10, 31)
	if err != nil {
		return nil, failure.New(failure.Usage, "the cursor is not one that a page of services gave")
	}
	if query.Status != "" && query.Status.Label() == "" {
		return nil, failure.New(failure.Usage, "%q is not a status", query.Status).
			WithHint("Use not_connected, pending, connected, error, setup_required or disabled.")
	}
	services, err := findServices(view, strings.TrimSpace(query.Text))
	if err != nil {
		return nil, err
	}
	profile, err := view.ActiveProfile()
	if err != nil {
		return nil, err
	}
	// A service that the profile hides could not be connected.
	services = slices.DeleteFunc(services, func(s Service) bool { return len(s.Accounts) == 0 && !profile.Shows(s.ID) })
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
