package host

import (
	"cmp"
	"context"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/login"
	"github.com/prime-mcp/prime/internal/base/program"
)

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
	opts = cmp.Or(opts, &LoginOptions{})
	ctx, done := h.background.begin(h.noticing(ctx))
	defer done()
	t, err := h.view().Find(id)
	if err != nil {
		return nil, failure.Worded(err)
	}
	switch obstacle := t.Obstacle(); {
	case obstacle != nil && obstacle.Step != failure.StepSignIn:
		return nil, failure.Worded(obstacle)
	case t.CanLogin():
	case t.FromCatalog && !opts.NewAccount:
		row, err := h.Verify(ctx, id)
		if err != nil {
			return nil, err
		}
		return &LoginResult{Connection: row}, nil
	default:
		return nil, failure.Worded(failure.New(failure.Usage, "%s has no sign-in: it takes any credential from its settings", id).
			WithHint(`Run "%s" to check it.`, program.Command("verify", id)))
	}

	account, err := login.Run(ctx, t, *opts, h.log)
	if err != nil {
		return nil, failure.Worded(err)
	}
	if opts.Verifying != nil {
		opts.Verifying()
	}
	row, err := h.Verify(ctx, account)
	row.ID = account
	return &LoginResult{Connection: row, Unverified: err}, nil
}

// Logout forgets a connection's grant and record. Nothing is revoked at the provider.
func (h *Host) Logout(ctx context.Context, id string) error {
	t, err := h.view().Find(id)
	if err != nil {
		return failure.Worded(err)
	}
	defer h.Reload(id)
	return failure.Worded(t.View.Store.ForgetLogin(h.noticing(ctx), id))
}

// Revoke asks the provider to end a connection's login, and then does what
// [Host.Logout] does. The login is forgotten even if the provider could not be
// asked or refused, which unrevoked then says.
func (h *Host) Revoke(ctx context.Context, id string) (unrevoked, err error) {
	ctx, done := h.background.begin(ctx)
	defer done()
	t, err := h.view().Find(id)
	if err != nil {
		return nil, failure.Worded(err)
	}
	unrevoked = login.Revoke(ctx, t, h.log)
	return failure.Worded(unrevoked), h.Logout(context.WithoutCancel(ctx), id)
}

// Verify makes a handshake and a listing now, on a connection of its own, and
// records the result. The row is returned even if the check fails.
func (h *Host) Verify(ctx context.Context, id string) (Connection, error) {
	ctx, done := h.background.begin(ctx)
	defer done()
	t, err := h.view().Find(id)
	if err != nil {
		return Connection{}, failure.Worded(err)
	}
	obstacle := t.Obstacle()
	// This is how a service that needs no sign-in gets connected.
	onlyUnconnected := obstacle != nil && obstacle.Step == failure.StepSignIn && !t.UsesLogin()
	if obstacle == nil || onlyUnconnected {
		err = h.client.Verify(ctx, t)
	} else {
		err = obstacle
	}
	row, rowErr := h.Connection(id)
	return row, failure.Worded(cmp.Or(err, rowErr))
}

// OpenBrowser shows an https or loopback URL in $BROWSER, or else the system's
// browser. Call it only with the user's consent. It does not wait.
func (h *Host) OpenBrowser(url string) error {
	return failure.Worded(login.OpenBrowser(h.view().Caller, url))
}
