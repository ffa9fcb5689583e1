package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// A Target is all that one view says of one connection. Once resolved it does not change.
type Target struct {
	View                 *View
	ID, ServiceID, Label string
	// FromCatalog is set for an account of a service, and OneOff for a server in no file.
	FromCatalog, OneOff bool
	// Entry is the settings entry, which for a service can only narrow.
	Entry  Entry
	Policy Policy
	// Service is the catalog's entry, or nil.
	Service *catalog.Entry

	Wiring
	// Variables are all that the connection names, by name.
	Variables map[string]Variable
	// Grants is nil without a sandbox.
	Grants *Grants
	// Vault is nil without an auth plugin.
	Vault *credential.Vault
	// storedGrant is what is stored under the id. It may belong to another endpoint.
	storedGrant store.Grant

	// At most one of these says why the connection cannot be used as it is written.
	problem       *failure.Error
	needsSetup    bool
	missingPlugin *MissingPlugin
}

// UsesLogin reports whether the auth plugin is one to sign in to.
func (t *Target) UsesLogin() bool { return t.Auth != nil && t.Auth.Plugin.Login }

// CanLogin also holds for a user's HTTP server with no credential at all, which
// may turn out to want OAuth.
func (t *Target) CanLogin() bool {
	if t.OneOff {
		return false
	}
	mayWantOAuth := !t.FromCatalog && t.problem == nil && t.Anonymous() && strings.HasPrefix(t.Endpoint, "http")
	return t.UsesLogin() || mayWantOAuth
}

// Anonymous reports whether the connection sends no credential.
func (t *Target) Anonymous() bool {
	sendsVariables := t.Headers != nil && len(t.Headers.References) > 0
	return t.Auth == nil && !sendsVariables && !slices.ContainsFunc(sortedKeys(t.Entry.Headers), secret.IsName)
}

// Grant returns the stored grant if it may be sent to the endpoint, and else nil.
func (t *Target) Grant() store.Grant {
	if t.Vault == nil || !t.Vault.Owns(t.storedGrant) {
		return nil
	}
	return t.storedGrant
}

// HasStoredGrant reports whether any grant is stored under the id.
func (t *Target) HasStoredGrant() bool { return t.storedGrant != nil }

// Memo returns what the host has noted about the connection.
func (t *Target) Memo() store.Memo { return t.View.Store.Memo(t.ID) }

// Identity changes when open connections must be replaced: with the settings,
// and with each login, so that another account never inherits a session.
func (t *Target) Identity() string {
	if t.storedGrant == nil {
		return t.Settings
	}
	return t.Settings + t.Memo().Login
}

// Proof fingerprints what a successful handshake with grant would prove.
func (t *Target) Proof(grant store.Grant) string {
	return fingerprint.Of(append(t.variableIdentities(), t.Settings, string(grant))...)
}

// ListingKey fingerprints the settings and login that a listing made with grant
// belongs to. A refresh does not change it.
func (t *Target) ListingKey(grant store.Grant) string {
	parts := append(t.variableIdentities(), t.Settings)
	if grant != nil {
		// Prime Agent's logins leave no memo, but each registers a client or stores a new token.
		parts = append(parts, t.Memo().Login, gjson.GetBytes(grant, "clientId").Str, gjson.GetBytes(grant, "bearer").Str)
	}
	return fingerprint.Of(parts...)
}

// WithOAuth returns the target as it is once its server has turned out to want OAuth.
func (t Target) WithOAuth() (*Target, error) {
	t.useAuth(&catalog.Binding{Plugin: OAuthPlugin})
	t.complete()
	if t.problem != nil {
		return nil, t.problem
	}
	return &t, nil
}

// AsAccount returns the target under the id of a further account of its service.
func (t Target) AsAccount(id string) *Target {
	t.ID, t.Label = id, accountLabel(serviceLabel(t.Label, t.ID), id)
	t.complete()
	return &t
}

// Describe writes into a record what it says of the target.
func (t *Target) Describe(r *store.Record) {
	r.ServiceID, r.Endpoint, r.Label = t.ServiceID, t.recordedEndpoint(), t.Label
}

// IsUsersOwn reports whether the user wrote the endpoint, in the settings or a catalog file.
func (t *Target) IsUsersOwn() bool { return !t.FromCatalog || (t.Service != nil && t.Service.Local) }

// recordedEndpoint hides a key in an address that the user wrote. Prime Agent
// needs that of a built-in service exactly.
func (t *Target) recordedEndpoint() string {
	if t.IsUsersOwn() && t.Plan.URL() != "" {
		return DisplayURL(t.Endpoint)
	}
	return t.Endpoint
}

// ServiceLabel is the label without the id of a further account.
func (t *Target) ServiceLabel() string { return serviceLabel(t.Label, t.ID) }

func accountLabel(label, id string) string { return fmt.Sprintf("%s (%s)", label, id) }
func serviceLabel(label, id string) string { return strings.TrimSuffix(label, " ("+id+")") }

// useAuth gives the target an auth plugin that its entry does not name.
func (t *Target) useAuth(auth *catalog.Binding) {
	plan := t.Plan
	plan.Auth = &catalog.Binding{Plugin: auth.Plugin, Options: mergeOptions(auth.Options, t.Entry.authOptions(auth.Plugin))}
	var err error
	t.Wiring, err = t.View.wire(plan, &t.Entry, false)
	t.blameEntry(t.ServiceID, err)
}

// complete adds to a wired target the caller's variables and the stored grant.
func (t *Target) complete() {
	if !t.OneOff {
		file, _ := t.View.reviews.LoadOrStore(t.ID, &review.File{Path: t.View.Store.ReviewPath(t.ID)})
		t.Policy.Reviewed, t.Policy.accepted = file.(*review.File), new(atomic.Pointer[review.Baseline])
	}
	t.grant()
	if t.problem != nil || t.Transport == nil {
		return
	}
	if err := t.lookUpVariables(); err != nil {
		t.problem = failure.From(err).In(t.ID, failure.StepVariables)
		return
	}
	if t.Auth == nil || t.OneOff {
		return
	}
	s := t.View.Store
	t.Vault = &credential.Vault{Store: s, Slot: s.SharedSlot(t.ID), ID: t.ID, Endpoint: t.Endpoint, AdoptsUnbound: Reserved(t.ID), Proof: t.Proof}
	if !t.Auth.Plugin.Builtin() {
		t.Vault.Slot = s.PluginSlot(t.ID, t.Auth.Plugin.Name)
	}
	var err error
	if t.storedGrant, err = t.View.Files.Grant(t.Vault.Slot); err != nil {
		t.problem = failure.From(err).About(t.ID, failure.StepSettings)
	}
}

// blameEntry makes cause, unless it is nil, a fault in the entry of that id.
func (t *Target) blameEntry(id string, cause error) {
	if cause == nil {
		return
	}
	e := failure.From(cause).WithCode(failure.InvalidSettings)
	if e.Hint == "" {
		e = e.WithRemedy(failure.EditSettings, `Fix the entry in %s, or run "%s".`, t.View.Store.Settings.Path, program.Command("remove", id))
	}
	t.problem = e.In(id, cmp.Or(e.Step, failure.StepSettings))
}

var errIncomplete = errors.New("the entry needs a url or a command")

// Now returns the target as the files describe it at this moment, if it can still
// be used. One that was resolved an instant ago is not read again, which spares a
// call on an open connection half of its file reads.
func (t *Target) Now() (*Target, error) {
	const instant = 5 * time.Millisecond
	if time.Since(t.View.began) < instant {
		return t, nil
	}
	now, err := t.View.Refreshed().Usable(t.ID)
	if err == nil && now.Key() != t.Key() {
		return nil, failure.New(failure.Startup, "the project has just been given its own %s, and nothing was sent", t.ID).About(t.ID, failure.StepSettings)
	}
	return now, err
}
