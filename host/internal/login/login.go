// Package login signs a person in to a connection, and out again.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// Options are the person behind a login. host.LoginOptions documents them.
type Options struct {
	NewAccount, NoBrowser, Device bool
	ShowURL, Notify, AskPaste     func(string)
	Pasted                        <-chan string
	Logger                        hclog.Logger
}

// Run signs in to t, which must be able to, and stores the grant. It returns the
// id of the account.
func Run(ctx context.Context, t *resolve.Target, opts Options) (id string, err error) {
	if t.Auth == nil {
		if t, err = t.WithOAuth(); err != nil {
			return "", err
		}
	}
	if opts.Device {
		if err := t.Auth.Require(sdk.FeatureDevice, "signing in without a browser"); err != nil {
			return "", failure.From(err).WithCode(failure.Usage).In(t.ID, failure.StepPlugins)
		}
	}
	var secrets conn.Secrets
	credential, err := signIn(ctx, t, &secrets, opts)
	if err != nil {
		return "", explain(t, err, &secrets)
	}
	now, err := t.View.Refreshed().Resolve(t.ID)
	if errors.Is(err, resolve.ErrUnknown) || err == nil && now.Endpoint != "" && now.Endpoint != t.Endpoint {
		return "", failure.New(failure.Failed, "%s was removed or moved during the login, which has not been saved", t.ID).
			WithHint(`Run "%s" to see your connections.`, failure.Command("list"))
	}
	// The person has consented, so from here on nothing is given up.
	account, err := save(context.WithoutCancel(ctx), t, credential, opts.NewAccount)
	if err != nil {
		return "", explain(t, err, &secrets)
	}
	return account.ID, nil
}

func signIn(ctx context.Context, t *resolve.Target, secrets *conn.Secrets, opts Options) (*sdk.Credential, error) {
	// Better to fail now than after the person has been through the browser.
	release, err := t.Vault.Slot.Reserve()
	if err != nil {
		return nil, fmt.Errorf("a login could not be saved: %w", err)
	}
	defer release()
	process, req, err := startPlugin(ctx, t, secrets, opts.Logger)
	if err != nil {
		return nil, err
	}
	defer process.Stop()

	req.Challenge, req.Device = t.Memo().Challenge, opts.Device
	if opts.NewAccount || req.State == nil {
		req.State, req.Notes = nil, t.Memo().KeptNotes()
	}
	credential, err := process.Login(ctx, req, prompter{t.View.Caller, secrets, opts})
	if err != nil {
		return nil, err
	}
	secrets.LearnCredential(t.Auth.Plugin.Name, credential)
	if len(credential.State) == 0 {
		return nil, sdk.Errorf(sdk.Unavailable, "plugin %s finished its login with nothing to store", t.Auth.Plugin.Name)
	}
	return credential, nil
}

// startPlugin starts t's auth plugin, and returns a request with the stored login.
func startPlugin(ctx context.Context, t *resolve.Target, secrets *conn.Secrets, logger hclog.Logger) (*launch.Process, *sdk.AuthRequest, error) {
	values, err := t.Reveal(ctx)
	if err != nil {
		return nil, nil, err
	}
	plugins := conn.NewPlugins(t, values, secrets, logger)
	req := plugins.AuthRequest(t.Auth)
	req.State, req.Notes = []byte(t.Grant()), t.Memo().Notes

	startCtx, cancel := system.WithTimeout(ctx, t.Entry.StartupTimeout())
	defer cancel()
	if _, headers := plugins.Sources(); headers != nil {
		defer headers.Close()
		if req.Headers, err = conn.FixedHeaders(startCtx, headers); err != nil {
			return nil, nil, cmp.Or(context.Cause(startCtx), err)
		}
	}
	process, err := plugins.Start(startCtx, t.Auth)
	if err != nil {
		return nil, nil, errors.Join(ctx.Err(), err)
	}
	return process, &req, nil
}

func explain(t *resolve.Target, err error, secrets *conn.Secrets) *failure.Error {
	e := conn.ExplainStart(t, err, secrets)
	if e.Remedy == failure.Doctor {
		return e.WithRemedy(failure.Login, `Run "%s" to try again.`, failure.Command("login", t.ID))
	}
	return e
}
