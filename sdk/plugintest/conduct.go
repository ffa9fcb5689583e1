package plugintest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// headStart is how long a call that shows no sign of life runs before it is cancelled.
const headStart = 500 * time.Millisecond

// badOptions sends what the host's validation would stop. A plugin may ignore
// such options or refuse them, but it may not crash or hang.
func (c *checker) badOptions(ctx context.Context, p *launch.Process) (string, error) {
	server, err := newSilentServer()
	if err != nil {
		return "", err
	}
	server.close() // Whoever dials it is refused at once.

	samples := []string{`["not an object"]`, `{}`}
	for _, name := range slices.Sorted(maps.Keys(c.properties())) {
		key, _ := json.Marshal(name)
		samples = append(samples, fmt.Sprintf(`{%s: [[null]]}`, key))
	}
	samples = slices.DeleteFunc(samples, func(sample string) bool { return launch.ValidateOptions(c.info, []byte(sample)) == nil })
	refused := 0
	for _, sample := range samples {
		err := c.promptly(ctx, func(ctx context.Context) error { return c.use(ctx, p, server.url("http"), []byte(sample)) })
		if broken := c.breakage(err); broken != nil {
			return "", fmt.Errorf("given %s: %w", sample, broken)
		} else if err != nil {
			refused++
		}
	}
	return fmt.Sprintf("survives %d sets, and refuses %d of them", len(samples), refused), nil
}

// cancellation points the plugin at a server that never answers, and cancels the call.
func (c *checker) cancellation(ctx context.Context, p *launch.Process) (string, error) {
	server, err := newSilentServer()
	if err != nil {
		return "", err
	}
	defer server.close()

	callCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	user := &absentUser{prompted: make(chan struct{})}
	options, aimed := c.optionsAimedAt(server)
	var callErr error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if c.info.Login {
			_, callErr = p.Login(callCtx, c.authRequest(server.url("http"), options), user)
		} else {
			callErr = c.use(callCtx, p, server.url("http"), options)
		}
	}()

	wait := headStart
	if aimed || c.info.Login {
		wait = c.Patience // There is a sign of life to wait for.
	}
	seen := "survives a cancelled call"
	select {
	case <-server.dialled:
		seen = "hangs up on a server that does not answer"
	case <-user.prompted:
		seen = "survives a cancelled login"
	case <-returned:
		seen = "answers at once, so there was nothing to cancel"
	case <-time.After(wait):
	}
	cancel()
	<-returned

	if err := c.breakage(callErr); err != nil && !errors.Is(err, context.Canceled) {
		return "", err
	}
	if _, err := c.describe(ctx, p); err != nil {
		return "", fmt.Errorf("it crashed on a cancelled call, or ignored it and was killed: %w", err)
	}
	if c.promptly(ctx, server.awaitHangUps) != nil {
		return "", fmt.Errorf("it still holds a connection %v after the call was cancelled: pass the call's context on", c.Patience)
	}
	return seen, nil
}

// optionsAimedAt returns the given options, with a transport's url replaced by
// the server's if its schema allows that.
func (c *checker) optionsAimedAt(server *silentServer) (options json.RawMessage, aimed bool) {
	if c.info.Kind != sdk.KindTransport || !c.properties()["url"].Exists() {
		return c.Options, false
	}
	for _, scheme := range []string{"http", "ws", "tcp"} {
		fields := map[string]any{}
		_ = json.Unmarshal(c.Options, &fields) // The round trip reports bad ones.
		if fields == nil {
			break
		}
		fields["url"] = server.url(scheme)
		options, _ = json.Marshal(fields)
		if launch.ValidateOptions(c.info, options) == nil {
			return options, true
		}
	}
	return c.Options, false
}

// lostHost closes the lifeline, during a session if there are options to open one with.
func (c *checker) lostHost(ctx context.Context, p *launch.Process) (string, error) {
	seen := "exits when its standard input ends"
	if c.info.Kind == sdk.KindTransport && c.Options != nil {
		if session, err := c.open(ctx, p); err == nil { // The round trip reports a failure.
			defer session.Close()
			seen += ", in the middle of a session"
		}
	}
	p.Abandon()
	select {
	case <-p.Gone():
		return seen, nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(c.Patience):
		return "", fmt.Errorf("it is still running %v after its standard input ended", c.Patience)
	}
}

// absentUser is a person who never responds to a login.
type absentUser struct {
	once     sync.Once
	prompted chan struct{}
}

func (u *absentUser) OpenURL(url string) error { return u.Notify(url) }
func (*absentUser) Pasted() <-chan string      { return nil }

func (u *absentUser) Notify(string) error {
	u.once.Do(func() { close(u.prompted) })
	return nil
}
