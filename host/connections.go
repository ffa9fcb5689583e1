package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/store"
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
	return map[Status]string{
		StatusNotConnected:  "Connect",
		StatusPending:       "Verifying",
		StatusConnected:     "Connected",
		StatusError:         "Reconnect",
		StatusSetupRequired: "Requires setup",
		StatusDisabled:      "Disabled",
	}[s]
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

	signsIn bool
}

// Connections returns the user's servers and accounts, by id. It reads only files.
func (h *Host) Connections() ([]Connection, error) {
	rows, err := h.connections()
	return rows, h.public(err)
}

// Connection returns one connection, or a service that could become one.
func (h *Host) Connection(id string) (Connection, error) {
	t, err := h.find(id)
	if err != nil {
		return Connection{}, h.public(err)
	}
	row, err := h.connectionRow(t)
	return row, h.public(err)
}

func (h *Host) connections() ([]Connection, error) {
	ids, err := h.connectionIDs()
	if err != nil {
		return nil, err
	}
	rows := []Connection{}
	for _, id := range ids {
		t, err := h.resolve(id)
		if errors.Is(err, errUnknown) {
			continue // Prime Agent's staged login, or what a removed server left.
		} else if err != nil {
			return nil, err
		}
		row, err := h.connectionRow(t)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// connectionIDs returns every id that has an entry, a record or a grant.
func (h *Host) connectionIDs() ([]string, error) {
	doc, err := h.settings()
	if err != nil {
		return nil, err
	}
	recorded, err := h.store.RecordIDs()
	if err != nil {
		return nil, err
	}
	granted, err := h.store.GrantIDs()
	ids := slices.Concat(doc.Keys(serversKey), recorded, granted)
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func (h *Host) connectionRow(t *target) (Connection, error) {
	record, err := h.store.Record(t.id)
	if err != nil {
		return Connection{}, err
	}
	row := Connection{
		ID:           t.id,
		Label:        t.label,
		UsesOAuth:    t.plan.usesOAuth(),
		Transport:    t.plan.transportName(),
		Source:       t.source,
		LoginPending: record != nil && record.AttemptID != "",
		Endpoint:     t.plan.display(),
		CanLogin:     t.canLogin(),
		signsIn:      t.usesLogin(),
	}
	if t.source == SourceCatalog || t.serviceID != t.id {
		row.ServiceID = t.serviceID
	}
	memo := h.store.Memo(t.id)
	if t.ownGrant() != nil {
		row.Account = termtext.Line(gjson.GetBytes(memo.Notes, "account").Str)
	}
	h.setState(&row, t, record, memo)
	return row, nil
}

// setState is the one rule for the six states. The first match wins.
func (h *Host) setState(row *Connection, t *target, record *store.Record, memo store.Memo) {
	grant, unset := t.ownGrant(), t.unsetVariables(h.caller)
	switch {
	case t.server.disabled():
		row.Status = StatusDisabled
	case t.problem != nil:
		row.Status, row.SetupHint = StatusError, h.public(t.problem).Error()
	case t.needsSetup:
		row.Status, row.SetupHint = StatusSetupRequired, setupHint(t.entry)
	case len(unset) > 0:
		row.Status, row.SetupHint = StatusNotConnected, "Set the environment variable "+strings.Join(unset, " and ")+"."
	case row.LoginPending && grant == nil:
		row.Status = StatusPending
	case t.usesLogin() && t.grant == nil:
		row.Status = StatusNotConnected
	case t.usesLogin() && grant == nil:
		row.Status, row.LastError = StatusError, LastErrorUnbound
	case t.usesLogin() && grant.Lapsed(record) && !h.renewsItself(t):
		row.Status = StatusError
	case (record == nil || record.Endpoint != t.endpoint) && t.source == SourceCatalog && grant == nil:
		row.Status = StatusNotConnected
	// A record that is newer than our memo is Prime Agent's, and taken at its word.
	case record == nil, record.Endpoint != t.endpoint, row.LoginPending,
		memo.CheckedAt == record.UpdatedAt && memo.Checked != t.proofOf(h.caller, grant):
		row.Status = StatusPending
	case record.Status == string(StatusConnected):
		row.Status, row.VerifiedAt, row.ToolCount = StatusConnected, record.VerifiedAt, record.ToolCount
	case record.Status != string(StatusError):
		row.Status, row.LastError = StatusPending, record.LastError
	case t.anonymous():
		row.Status, row.LastError = StatusNotConnected, record.LastError
	default:
		row.Status, row.LastError = StatusError, record.LastError
	}
}

// renewsItself reports whether t's auth plugin can get a grant with no person.
func (h *Host) renewsItself(t *target) bool {
	return gjson.GetBytes(h.store.Memo(t.id).Notes, "renewable").Bool()
}

func (p plan) usesOAuth() bool { return p.Auth != nil && p.Auth.Plugin == oauthPlugin }

// display writes the URL or command line with no secret and no control code.
func (p plan) display() string {
	var s Server
	s.setPlan(p)
	if s = s.Redacted(); s.Command == "" {
		return termtext.Line(s.URL)
	}
	return termtext.Line(termtext.ShellJoin(append([]string{s.Command}, s.Args...)...))
}
