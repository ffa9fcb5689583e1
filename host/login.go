package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

const maxAccounts = 999

// LoginOptions is the person behind a [Host.Login].
type LoginOptions struct {
	// NewAccount signs in under the first free id of the service, such as linear-2.
	NewAccount bool
	// ShowURL is given the address to visit. Always show it: a browser may not open.
	ShowURL func(url string)
	// NoBrowser leaves opening it to the person. Otherwise the host runs
	// $BROWSER, or the system's opener.
	NoBrowser bool
	// Notify is given messages from the auth plugin.
	Notify func(message string)
	// Pasted delivers what the person enters, such as the address that their
	// browser was redirected to. It may be closed, or nil.
	Pasted <-chan string
	// Verifying is called once the grant is stored, before it is checked.
	Verifying func()
}

// A LoginResult is a connection whose login has been stored.
type LoginResult struct {
	Connection
	// Unverified is why the check that followed failed, or nil.
	Unverified error `json:"-"`
}

// Login signs in, stores the grant and verifies it. Call it only when a person
// asks. If it fails, the grant from before is kept. A service that needs no
// sign-in is connected by verifying it. opts may be nil.
func (h *Host) Login(ctx context.Context, id string, opts *LoginOptions) (*LoginResult, error) {
	if opts == nil {
		opts = &LoginOptions{}
	}
	result, err := h.login(ctx, id, opts)
	return result, h.public(err)
}

func (h *Host) login(ctx context.Context, id string, opts *LoginOptions) (*LoginResult, error) {
	ctx, done := h.errands.begin(ctx)
	defer done()
	t, err := h.find(id)
	if err != nil {
		return nil, err
	}
	if err := h.checkSettings(t); err != nil {
		return nil, err
	}
	switch {
	case t.canLogin():
	case t.source == SourceCatalog && !opts.NewAccount:
		row, err := h.Verify(ctx, id)
		if err != nil {
			return nil, err
		}
		return &LoginResult{Connection: row}, nil
	default:
		return nil, errorf(CodeUsage, "%s has no sign-in: it takes any credential from its settings", id).
			hint(`Run "%s" to check it.`, command("verify", id))
	}
	if t.auth == nil {
		h.rewire(t, &catalog.Binding{Plugin: oauthPlugin})
		if h.attachVault(t); t.problem != nil {
			return nil, t.problem
		}
	}

	credential, err := h.signIn(ctx, t, opts)
	if err != nil {
		return nil, t.explainLogin(err)
	}
	if now, err := h.resolve(id); errors.Is(err, errUnknown) || err == nil && now.problem == nil && now.endpoint != t.endpoint {
		return nil, errorf(CodeFailed, "%s was removed or moved during the login, which has not been saved", id).
			hint(`Run "%s" to see your connections.`, command("list"))
	}
	// The person has consented, so from here on nothing is given up.
	if err := h.saveLogin(context.WithoutCancel(ctx), t, credential, opts.NewAccount); err != nil {
		return nil, t.explainLogin(err)
	}
	h.declareOAuth(context.WithoutCancel(ctx), t)
	if opts.Verifying != nil {
		opts.Verifying()
	}
	row, err := h.Verify(ctx, t.id)
	row.ID = t.id
	return &LoginResult{Connection: row, Unverified: err}, nil
}

func (h *Host) signIn(ctx context.Context, t *target, opts *LoginOptions) (*sdk.Credential, error) {
	// Better to fail now than after the person has been through the browser.
	release, err := t.vault.Slot.Reserve()
	if err != nil {
		return nil, fmt.Errorf("a login could not be saved: %w", err)
	}
	defer release()

	h.learnSettings(t)
	config := h.credentialConfig(t, t.auth, t.vault)
	startCtx, cancel := context.WithTimeout(ctx, t.server.startupTimeout())
	defer cancel()
	process, err := config.Start(startCtx)
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	defer process.Stop()

	memo := h.store.Memo(t.id)
	req := config.Request
	req.Challenge = memo.Challenge
	if grant := t.ownGrant(); grant != nil && !opts.NewAccount {
		req.State, req.Notes = []byte(grant), memo.Notes
	}
	credential, err := process.Login(ctx, &req, prompter{h, opts})
	if err != nil {
		return nil, err
	}
	config.Learned(credential)
	if len(credential.State) == 0 {
		return nil, sdk.Errorf(sdk.Unavailable, "plugin %s finished its login with nothing to store", config.Plugin)
	}
	return credential, nil
}

// declareOAuth notes in the entry of a server that it turned out to use OAuth.
// Prime Agent would not send it the grant otherwise.
func (h *Host) declareOAuth(ctx context.Context, t *target) {
	if t.source != SourceUser || t.server.authPlugin() != "" {
		return
	}
	err := h.store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		if doc.Get(serversKey, t.serviceID) == nil {
			return nil
		}
		return store.Set(doc, true, serversKey, t.serviceID, "oauth")
	})
	if err != nil {
		h.warn("cannot set oauth in the entry of " + t.serviceID + ": " + err.Error())
	}
}

func (t *target) explainLogin(err error) error {
	e := t.explain(err, starting)
	if e.Code == CodeStartup {
		e.Hint = cmp.Or(classify(err).Hint, fmt.Sprintf(`Run "%s" to try again.`, command("login", t.id)))
	}
	return e
}

// saveLogin stores the grant. For a new account it first gives t the new id.
func (h *Host) saveLogin(ctx context.Context, t *target, credential *sdk.Credential, newAccount bool) error {
	pending := func(r *store.Record) error {
		t.describe(r)
		r.Status, r.VerifiedAt, r.ToolCount, r.LastError, r.AttemptID = string(StatusPending), 0, nil, "", ""
		return nil
	}
	if newAccount && t.grant != nil {
		if err := h.claimAccount(ctx, t, pending); err != nil {
			return err
		}
		return t.vault.SaveLogin(credential)
	}
	if err := t.vault.SaveLogin(credential); err != nil {
		return err
	}
	if err := h.store.UpdateRecord(ctx, t.id, pending); err != nil {
		h.warn("cannot record the state of " + t.id + ": " + err.Error())
	}
	return nil
}

// claimAccount moves t to the first free id, by creating the record that makes it exist.
func (h *Host) claimAccount(ctx context.Context, t *target, fill func(*store.Record) error) error {
	used, err := h.connectionIDs()
	if err != nil {
		return err
	}
	label := strings.TrimSuffix(t.label, " ("+t.id+")")
	for n := 2; n <= maxAccounts; n++ {
		t.id = fmt.Sprintf("%s-%d", t.serviceID, n)
		t.label = fmt.Sprintf("%s (%s)", label, t.id)
		if slices.Contains(used, t.id) || h.service(t.id) != nil {
			continue
		}
		err := h.store.UpdateRecord(ctx, t.id, func(r *store.Record) error {
			if r.ServiceID != "" {
				return errTaken
			}
			return fill(r)
		})
		if !errors.Is(err, errTaken) {
			h.attachVault(t)
			return err
		}
	}
	return errorf(CodeFailed, "%s already has %d accounts", t.serviceID, maxAccounts)
}

var errTaken = errors.New("the id is taken")

// Logout forgets a connection's grant and record. Nothing is revoked at the provider.
func (h *Host) Logout(ctx context.Context, id string) error {
	if _, err := h.find(id); err != nil {
		return h.public(err)
	}
	return h.public(h.forget(ctx, id))
}

// Verify makes a handshake and a listing now, on a connection of its own, and
// records the result. The row is returned even if the check fails.
func (h *Host) Verify(ctx context.Context, id string) (Connection, error) {
	ctx, done := h.errands.begin(ctx)
	defer done()
	t, err := h.find(id)
	if err != nil {
		return Connection{}, h.public(err)
	}
	if err = h.checkSettings(t); err == nil && t.usesLogin() {
		err = h.checkCredentials(t)
	}
	if err == nil {
		var pool conn.Pool
		defer pool.Close()
		t.verifying = true
		err = h.use(ctx, &pool, t, func(v *visit) error { return v.listTools(ctx, (*conn.Listing).Fresh) })
	}
	row, rowErr := h.Connection(id)
	return row, h.public(cmp.Or(err, rowErr))
}
