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
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// Options are the person behind a login.
type Options struct {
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
	// AskPaste is given the plugin's words, if it invites the person to enter a line.
	AskPaste func(prompt string)
	// Device signs in with a code that the person enters on another machine.
	Device bool
	// Verifying is called once the grant is stored, before it is checked.
	Verifying func()
}

// Run signs in to t, which must be able to, and stores the grant. It returns the
// id of the account.
func Run(ctx context.Context, t *resolve.Target, opts Options, logger hclog.Logger) (id string, err error) {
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
	credential, err := signIn(ctx, t, &secrets, opts, logger)
	if err != nil {
		return "", explain(t, err, &secrets)
	}
	now, err := t.View.Refreshed().Resolve(t.ID)
	moved := err == nil && now.Endpoint != "" && now.Endpoint != t.Endpoint
	if moved || errors.Is(err, resolve.ErrUnknown) {
		return "", failure.New(failure.Failed, "%s was removed or moved during the login, which has not been saved", t.ID).
			WithHint(`Run "%s" to see your connections.`, program.Command("list"))
	}
	// The person has consented, so from here on nothing is given up.
	account, err := save(context.WithoutCancel(ctx), t, credential, opts.NewAccount)
	if err != nil {
		return "", explain(t, err, &secrets)
	}
	return account.ID, nil
}

func signIn(ctx context.Context, t *resolve.Target, secrets *conn.Secrets, opts Options, logger hclog.Logger) (*sdk.Credential, error) {
	// Better to fail now than after the person has been through the browser.
	release, err := t.Vault.Slot.Reserve()
	if err != nil {
		return nil, fmt.Errorf("a login could not be saved: %w", err)
	}
	defer release()
	process, req, err := startPlugin(ctx, t, secrets, logger)
	if err != nil {
		return nil, err
	}
	defer process.Stop()

	req.Challenge, req.Device = t.Memo().Challenge, opts.Device
	if opts.NewAccount || req.State == nil {
		req.State, req.Notes = nil, t.Memo().KeptNotes()
	}
	credential, err := process.Login(ctx, req, prompter{t.View.Caller, secrets, opts, logger})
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
	if e.RemedyKind() == failure.Doctor {
		return e.WithRemedy(failure.Login, `Run "%s" to try again.`, program.Command("login", t.ID))
	}
	return e
}
