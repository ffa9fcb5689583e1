package host

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// Status is the state of a connection or a service.
type Status string

// The six states.
const (
	// StatusNotConnected has no credential yet.
	StatusNotConnected Status = "not_connected"
	// StatusPending is usable, but unreachable or not proved since it changed.
	StatusPending Status = "pending"
	// StatusConnected has completed a handshake and a tool listing as it is now.
	StatusConnected Status = "connected"
	// StatusError has a credential that was rejected, is past refreshing or is
	// bound elsewhere, or else a bad entry.
	StatusError Status = "error"
	// StatusSetupRequired needs something that only the user can supply.
	StatusSetupRequired Status = "setup_required"
	// StatusDisabled was switched off.
	StatusDisabled Status = "disabled"
)

// Label is the word for the state on a screen.
func (s Status) Label() string {
	switch s {
	case StatusNotConnected:
		return "Connect"
	case StatusPending:
		return "Verifying"
	case StatusConnected:
		return "Connected"
	case StatusError:
		return "Reconnect"
	case StatusSetupRequired:
		return "Requires setup"
	case StatusDisabled:
		return "Disabled"
	}
	return ""
}

// Source says where a connection is defined.
type Source string

// The sources.
const (
	SourceUser    Source = "user"
	SourceCatalog Source = "catalog"
)

// A Connection is a row of the inventory. Its JSON is Prime Agent's, with the
// facts of the last verification added. It never holds a credential.
type Connection struct {
	ID           string `json:"connectionId"`
	Label        string `json:"label"`
	Status       Status `json:"status"`
	UsesOAuth    bool   `json:"usesOAuth"`
	Transport    string `json:"transport"`
	Source       Source `json:"source"`
	ServiceID    string `json:"serviceId,omitempty"`
	LoginPending bool   `json:"loginPending,omitempty"`
	// SetupHint says what the user has to supply or mend.
	SetupHint string `json:"setupHint,omitempty"`
	// VerifiedAt, in Unix milliseconds, and ToolCount are set while connected.
	VerifiedAt int64  `json:"verifiedAt,omitempty"`
	ToolCount  *int   `json:"toolCount,omitempty"`
	LastError  string `json:"lastError,omitempty"`
	// Account is who signed in, if the provider said.
	Account string `json:"account,omitempty"`

	// Endpoint is the URL or command line, fit to show.
	Endpoint string `json:"-"`
	// CanLogin is set if [Host.Login] would sign in, and not just verify.
	CanLogin bool `json:"-"`
	// KeepAlive is set if commands are to share one running copy of the server.
	KeepAlive bool `json:"-"`
	// Remedy and Hint are the user's next step, if there is one.
	Remedy RemedyKind `json:"-"`
	Hint   string     `json:"-"`

	signsIn bool
	// serviceLabel is Label without the id of a further account.
	serviceLabel string
}

// The values of [Connection.LastError] are Prime Agent's. None holds text from a server.
const (
	LastErrorUnauthorized = resolve.LastErrorUnauthorized
	LastErrorUnbound      = resolve.LastErrorUnbound
	LastErrorTimeout      = resolve.LastErrorTimeout
	LastErrorUnreachable  = resolve.LastErrorUnreachable
	LastErrorHandshake    = resolve.LastErrorHandshake
	LastErrorInvalid      = resolve.LastErrorInvalid
	LastErrorFailed       = resolve.LastErrorFailed
)

// Connections returns the user's servers and accounts, by id. It reads only files.
func (h *Host) Connections() ([]Connection, error) {
	rows, err := connectionRows(h.view())
	return rows, public(err)
}

// Connection returns one connection, or a service that could become one.
func (h *Host) Connection(id string) (Connection, error) {
	t, err := h.view().Find(id)
	if err != nil {
		return Connection{}, public(err)
	}
	row, err := connectionRow(t)
	return row, public(err)
}

func connectionRows(view *resolve.View) ([]Connection, error) {
	targets, err := view.All()
	if err != nil {
		return nil, err
	}
	rows := make([]Connection, len(targets))
	for i, t := range targets {
		if rows[i], err = connectionRow(t); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func connectionRow(t *resolve.Target) (Connection, error) {
	state, err := t.State()
	if err != nil {
		return Connection{}, err
	}
	row := Connection{
		ID:           t.ID,
		Label:        t.Label,
		Status:       Status(state.Status),
		UsesOAuth:    t.Plan.UsesOAuth(),
		Transport:    t.Plan.TransportName(),
		Source:       SourceUser,
		LoginPending: state.LoginPending,
		SetupHint:    state.SetupHint,
		VerifiedAt:   state.VerifiedAt,
		ToolCount:    state.ToolCount,
		LastError:    state.LastError,
		Endpoint:     t.Plan.Display(),
		CanLogin:     t.CanLogin(),
		KeepAlive:    t.Entry.KeepAlive,
		signsIn:      t.UsesLogin(),
		serviceLabel: t.ServiceLabel(),
	}
	if t.FromCatalog {
		row.Source = SourceCatalog
	}
	if t.FromCatalog || t.ServiceID != t.ID {
		row.ServiceID = t.ServiceID
	}
	if t.Grant() != nil {
		row.Account = termtext.Line(gjson.GetBytes(t.Memo().Notes, "account").Str)
	}
	if state.Next != nil {
		row.Remedy, row.Hint = RemedyKind(state.Next.Remedy), termtext.Line(state.Next.Hint)
	}
	return row, nil
}

// An OpenConnection is a server that the host has running or a session with.
type OpenConnection struct {
	ID string `json:"connectionId"`
	// Dir is where a local server runs.
	Dir string `json:"dir,omitempty"`
	// OpenedAt and LastUsedAt are in Unix milliseconds.
	OpenedAt   int64 `json:"openedAt"`
	LastUsedAt int64 `json:"lastUsedAt"`
	// Calls is how many operations are under way.
	Calls int `json:"calls"`
}

// OpenConnections returns the open connections, by id. In a shared host one id may have several.
func (h *Host) OpenConnections() []OpenConnection {
	open := []OpenConnection{}
	for _, c := range h.client.Open() {
		open = append(open, OpenConnection{c.ID, c.Dir, c.OpenedAt.UnixMilli(), c.LastUsed.UnixMilli(), c.Operations})
	}
	slices.SortFunc(open, func(a, b OpenConnection) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.OpenedAt, b.OpenedAt))
	})
	return open
}
