package host

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

// A visit is one operation's use of an open connection.
type visit struct {
	*target
	conn.Lease
	// listBy is when the startup timeout ends, for the listing that follows a start.
	listBy time.Time
	phase  phase
	// tools is the listing that the operation used, if any.
	tools *conn.Listing
}

// usable finds a connection that an operation may go ahead on.
func (h *Host) usable(id string) (*target, error) {
	t, err := h.find(id)
	if err != nil {
		return nil, err
	}
	if err = h.checkSettings(t); err == nil {
		err = h.checkCredentials(t)
	}
	if err != nil {
		h.pool.Drop(id)
		return nil, err
	}
	return t, nil
}

// checkSettings says why not even a person could connect t.
func (h *Host) checkSettings(t *target) error {
	switch unset := t.unsetVariables(h.caller); {
	case t.server.disabled():
		return errorf(CodeDisabled, "%s is disabled", t.id).hint(`Run "%s" to switch it on.`, command("enable", t.id))
	case t.problem != nil:
		return t.problem
	case t.needsSetup:
		return errorf(CodeCredentials, "%s requires setup: %s", t.id, t.entry.Setup.Reason).hint("Run: %s", setupCommand(t.entry))
	case len(unset) > 0:
		return errorf(CodeCredentials, "%s: the environment variable %s is unset or empty", t.id, strings.Join(unset, " and ")).
			hint(`Set it with "export %s=…" where prime runs.`, unset[0])
	}
	return nil
}

// checkCredentials says why t has to be connected by a person first.
func (h *Host) checkCredentials(t *target) error {
	connect := func(format string, args ...any) error {
		return errorf(CodeCredentials, format, args...).hint(`Run "%s" to connect it.`, command("login", t.id))
	}
	switch {
	case t.usesLogin() && t.grant != nil && t.ownGrant() == nil && !h.renewsItself(t):
		if t.grant.Endpoint() == "" {
			return connect("%s: the saved login does not say which server it is for", t.id)
		}
		return connect("%s: the saved login is for %s, but the server is now %s", t.id, displayURL(t.grant.Endpoint()), displayURL(t.endpoint))
	case t.source == SourceUser || t.ownGrant() != nil:
		return nil
	case t.usesLogin():
		return connect("%s is not connected", t.id)
	}
	record, err := h.store.Record(t.id)
	if err == nil && (record == nil || record.Endpoint != t.endpoint) {
		return connect("%s is not connected", t.id)
	}
	return err
}

// use runs op on an open link to t, and records what that shows. If the link
// turns out to be lost, op runs once more on a new one, unless a call may have run.
func (h *Host) use(ctx context.Context, pool *conn.Pool, t *target, op func(*visit) error) error {
	for retried := false; ; retried = true {
		v := &visit{target: t, listBy: time.Now().Add(t.server.startupTimeout())}
		var err error
		if v.Lease, err = pool.Acquire(ctx, h.linkKey(t), func() conn.Spec { return h.linkSpec(t) }); err == nil {
			v.phase = listing
			err = op(v)
			if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && v.Frozen() {
				err = errors.Join(err, sdk.Errorf(sdk.Closed, "plugin %s stopped responding, and was killed", t.transport.plugin.Name))
			}
			v.Release(err)
		}
		if !retried && ctx.Err() == nil && v.worthRetrying(err) {
			h.log.Debug("reopening", "connection", t.id)
			continue
		}
		if ctx.Err() == nil {
			h.record(ctx, v, err)
		}
		if err != nil {
			return t.explain(err, v.phase)
		}
		return nil
	}
}

func (v *visit) worthRetrying(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	if !ok || v.phase == starting || !conn.Lost(err) || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	mayHaveRun := v.phase == calling && e.MaybeExecuted
	// A server that dies while still new would only do so again.
	return !mayHaveRun && (v.Reused || e.Kind == sdk.SessionLost)
}

// listTools returns the tools, listing them anew unless the last listing suffices.
func (v *visit) listTools(ctx context.Context, suffices func(*conn.Listing) bool) (err error) {
	ctx, cancel := context.WithDeadline(ctx, v.listBy)
	defer cancel()
	v.tools, err = v.Tools(ctx, v.ownGrant(), suffices)
	return err
}

func (h *Host) linkKey(t *target) conn.Key {
	parts := slices.Concat(t.variables(h.caller), sdk.Ambient(h.caller.environ()))
	slices.Sort(parts)
	parts = append(parts, strconv.FormatBool(h.caller.Elicitation))
	if t.plan.url() == "" && !strings.HasPrefix(t.server.Cwd, "/") {
		parts = append(parts, h.caller.dir())
	}
	key := conn.Key{ID: t.id, Settings: t.settings, Caller: fingerprint.Of(parts...)}
	if t.grant != nil {
		key.Settings += h.store.Memo(t.id).Login // Another account must not inherit a session.
	}
	return key
}

func (h *Host) linkSpec(t *target) conn.Spec {
	h.log.Debug("opening", "connection", t.id, "transport", t.transport.plugin.Name)
	h.learnSettings(t)
	return conn.Spec{
		Endpoint: t.endpoint,
		Plugin:   t.transport.plugin.Name,
		Start:    h.starter(t, t.transport),
		Connect: launch.Connect{
			Options:         t.transport.options,
			Env:             t.transport.variables(h.caller),
			ProtocolVersion: t.server.ProtocolVersion,
			Elicitation:     h.caller.Elicitation,
		},
		Auth:           h.credentialConfig(t, t.auth, t.vault),
		Headers:        h.credentialConfig(t, t.headers, nil),
		StartupTimeout: t.server.startupTimeout(),
		Redact:         h.plainSecrets.JSON,
		Warn:           func(message string) { h.warn(t.id + ": " + message) },
	}
}

func (h *Host) credentialConfig(t *target, b *binding, vault *credential.Vault) *credential.Config {
	if b == nil {
		return nil
	}
	return &credential.Config{
		Plugin:  b.plugin.Name,
		Start:   h.starter(t, b),
		Request: sdk.AuthRequest{Endpoint: t.endpoint, Options: b.options, Env: b.variables(h.caller)},
		Vault:   vault,
		Learned: func(c *sdk.Credential) { h.learnCredential(b.plugin.Name, c) },
	}
}

func (h *Host) starter(t *target, b *binding) func(context.Context) (*launch.Process, error) {
	config := h.launchConfig(t.id)
	return func(ctx context.Context) (*launch.Process, error) { return b.plugin.Start(ctx, config) }
}

func (h *Host) launchConfig(logName string) launch.Config {
	return launch.Config{Dir: h.caller.dir(), Environ: h.caller.environ(), Logger: h.log.Named(logName), Redact: h.secrets.Text}
}
