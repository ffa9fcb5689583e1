package host

import (
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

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

	// Project is the directory that the server belongs to, or empty for the user's own.
	Project string `json:"project,omitempty"`
	// Hidden says why the caller cannot see the connection. Only [Host.AllConnections] sets it.
	Hidden string `json:"hidden,omitempty"`
	// Orphaned is set, with Hidden, if Project has moved or gone.
	Orphaned bool `json:"orphaned,omitempty"`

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

// Connections returns the servers and accounts that the caller can see, by id. It reads only files.
func (h *Host) Connections() ([]Connection, error) {
	rows, err := connectionRows(h.view())
	return rows, failure.Worded(err)
}

// Connection returns one connection, or a service that could become one.
func (h *Host) Connection(id string) (Connection, error) {
	t, err := h.view().Find(id)
	if err != nil {
		return Connection{}, failure.Worded(err)
	}
	row, err := connectionRow(t)
	return row, failure.Worded(err)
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
		Project:      t.View.Owner,
		Status:       state.Status,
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
		row.Remedy, row.Hint = state.Next.RemedyKind(), termtext.Line(state.Next.Hint)
	}
	return row, nil
}

// OpenConnections returns the open connections, by id. In a shared host one id may have several.
func (h *Host) OpenConnections() []OpenConnection { return h.client.Open() }
