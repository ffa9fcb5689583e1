package conn

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// A Conn is one session with a server. It owns its processes, its secrets, its
// listing and its open questions. Its methods may be called concurrently.
type Conn struct {
	client *Client
	// target is the connection as its first caller saw it.
	target   *resolve.Target
	traits   traits
	startDir string
	// values is nil unless the variables were revealed to choose this copy.
	values       resolve.Values
	environments environments
	// identity is the target's, as it was at that time.
	identity    string
	elicitation bool
	traceStart  bool

	secrets  Secrets
	audience audience
	tools    *toolCache
	health   health
	recorded atomic.Pointer[recordedSuccess]

	// These are set by Open. auth and headers may be nil.
	auth, headers *credential.Source
	process       *launch.Process
	session       *launch.Session
	// authEnv is what the auth plugin added to a local server's environment.
	authEnv map[string]string
	open    atomic.Bool
	// background is the work that ends with the session.
	background sync.WaitGroup
}

// A pluginError is a failure of a plugin itself, and not of its server.
type pluginError struct{ error }

func (e pluginError) Unwrap() error { return e.error }

// Open starts the plugins side by side, and then the session.
func (c *Conn) Open(ctx context.Context) error {
	t := c.target
	ctx = dirlock.WithNotice(ctx, c.audience.warn)
	values, err := c.reveal(ctx)
	if err != nil {
		return err
	}
	c.client.Logger.Debug("opening", "connection", t.ID, "transport", t.Transport.Plugin.Name)
	plugins := NewPlugins(t, values, &c.secrets, c.client.Logger)
	c.auth, c.headers = plugins.Sources()

	ctx, cancel := system.WithTimeout(ctx, t.Entry.StartupTimeout())
	defer cancel()
	if err := c.startPlugins(ctx, plugins); err != nil {
		return ended(ctx, pluginError{err})
	}
	if t.IsLocal() {
		c.background.Go(func() { clearDeadNpxLocks(ctx, t, t.ChildEnv(values)) })
	}
	c.session, err = c.process.Open(ctx, c.connectRequest(values))
	if err != nil {
		return ended(ctx, c.blameDeadPlugin(err))
	}
	c.open.Store(true)
	if c.client.FollowChanges {
		c.background.Go(c.followChanges)
	}
	return nil
}

func (c *Conn) reveal(ctx context.Context) (resolve.Values, error) {
	if err := ctx.Err(); err != nil || c.values != nil {
		return c.values, err
	}
	return c.target.Reveal(ctx)
}

func (c *Conn) startPlugins(ctx context.Context, plugins *Plugins) error {
	var starting errgroup.Group
	for _, source := range c.sources() {
		starting.Go(func() error {
			_, err := source.Get(ctx, nil, credential.Refusal{})
			if err != nil && system.TimedOut(ctx) {
				return sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential in time", source.Plugin())
			}
			return err
		})
	}
	var err error
	c.process, err = plugins.Start(ctx, c.target.Transport)
	return errors.Join(starting.Wait(), err)
}

func (c *Conn) connectRequest(values resolve.Values) launch.Connect {
	t := c.target
	connect := launch.Connect{
		Options:         t.Grants.AddTo(t.FilledPlan(values).Transport.Options),
		Env:             values.For(t.Transport),
		ChildEnv:        t.ChildEnv(values),
		ProtocolVersion: t.Entry.ProtocolVersion,
		Elicitation:     c.elicitation,
		TLS:             t.TLS,
		Roots:           t.RootDirs(),
		Client:          c.client.declaration(t),
		Notice:          c.notice,
		Stderr:          c.stderr,
	}
	if c.traceStart {
		connect.Trace = c.traceHandshake
	}
	if len(c.sources()) > 0 {
		connect.Credential = c.credential
	}
	if c.auth != nil {
		c.authEnv = c.auth.Latest().Env
		maps.Copy(connect.ChildEnv, c.authEnv)
	}
	return connect
}

func (c *Conn) blameDeadPlugin(err error) error {
	select {
	case <-c.process.Gone():
		return pluginError{err}
	default:
		return err
	}
}

func (c *Conn) sources() (sources []*credential.Source) {
	for _, source := range []*credential.Source{c.auth, c.headers} {
		if source != nil {
			sources = append(sources, source)
		}
	}
	return sources
}

// Done is closed when the session has ended.
func (c *Conn) Done() <-chan struct{} { return c.session.Done() }

// Obsolete reports whether the entry was removed, disabled or changed, or its
// login or a stored secret replaced. Files that cannot be read just now close
// nothing, and neither does the environment, which is one caller's concern.
func (c *Conn) Obsolete() bool {
	// A file that was empty at the first look may be whole again by the second.
	return c.isObsoleteNow() && !c.filesAreBeingSaved() && c.isObsoleteNow()
}

// filesAreBeingSaved reports whether a file that the connection depends on is as
// an editor or Prime Agent leaves it halfway: emptied, or the settings moved aside.
func (c *Conn) filesAreBeingSaved() bool {
	view := c.target.View
	if _, err := os.Stat(view.Store.Settings.Path); err != nil && !c.target.FromCatalog {
		return true
	}
	files := []string{view.Store.Settings.Path}
	if c.target.HasStoredGrant() {
		files = append(files, filepath.Join(view.Store.Dir, "auth.json"))
	}
	if len(c.target.Variables) > 0 {
		files = append(files, view.Secrets.File.Path)
	}
	return slices.ContainsFunc(files, func(path string) bool {
		text, err := os.ReadFile(path)
		return err == nil && len(bytes.TrimSpace(text)) == 0
	})
}

func (c *Conn) isObsoleteNow() bool {
	now, err := c.target.View.Quiet().Resolve(c.target.ID)
	if err != nil {
		return errors.Is(err, resolve.ErrUnknown)
	}
	obstacle := now.Obstacle()
	if obstacle != nil && obstacle.Code != failure.Credentials {
		return obstacle.Code == failure.Disabled
	}
	signedOut := obstacle != nil && obstacle.Step == failure.StepSignIn
	return signedOut || now.Identity() != c.identity || !now.HasSameStoredSecrets(c.target)
}

// Close ends the session and stops the plugins.
func (c *Conn) Close() {
	if c.session != nil {
		c.session.Close() // Its goodbye to the server still needs the credentials.
	}
	for _, source := range c.sources() {
		c.background.Go(source.Close)
	}
	if c.process != nil {
		c.process.Stop()
	}
	c.background.Wait()
}

// grant returns the stored grant that the connection last used, or else fallback.
func (c *Conn) grant(fallback store.Grant) store.Grant {
	if c.auth != nil {
		if grant := c.auth.Latest().Grant; grant != nil {
			return grant
		}
	}
	return fallback
}
