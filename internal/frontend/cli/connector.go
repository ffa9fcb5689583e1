package cli

import (
	"context"
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// A connector reaches servers for a command: through a session if one should
// serve it, and otherwise from this process.
type connector struct {
	ctx      context.Context
	host     *host.Host
	log      *serverLog
	notes    *notes
	status   *statusLine
	prompter *prompter
	cleanup  *cleanup
	// stdio is the command line that --stdio gave, or empty.
	stdio string
}

// caller describes this command to a host.
func (c *connector) caller() host.Caller {
	return host.Caller{Client: "shell", Profile: os.Getenv(host.ProfileVariable), Warn: c.notes.warn, Trace: c.log.trace, Observe: c.log.observe}
}

// sharing returns h for this command. It verifies through the session the servers that run there.
func (c *connector) sharing(h *host.Host) *host.Host {
	client := currentSession(h).Client(h, c.caller())
	c.cleanup.add(client.Close)
	return client.Host()
}

// resolve returns what a NAME argument means, and a host that knows it. It starts nothing.
func (c *connector) resolve(name string) (target, *host.Host, error) {
	if c.stdio == "" && !isURL(name) {
		return target{id: name, words: []string{name}}, c.host, nil
	}
	t, entry, err := oneOff(name, c.stdio)
	if err != nil {
		return t, nil, err
	}
	h, err := c.host.WithServer(t.id, entry)
	return t, h, t.reword(err)
}

// open returns the server that a NAME argument means. It starts nothing yet.
func (c *connector) open(name string) (*server, error) {
	t, h, err := c.resolve(name)
	if err != nil {
		return nil, err
	}
	caller := c.caller()
	s := &server{target: t, ctx: c.ctx, log: c.log, status: c.status}
	if c.prompter.interactive() {
		caller.Elicitation = true
		s.interviewer = &interviewer{prompter: c.prompter, notes: c.notes, openBrowser: h.OpenBrowser}
	}
	if t.isOneOff() {
		s.client = daemon.Local(h.For(caller))
	} else {
		s.client = currentSession(h).Client(h, caller)
	}
	c.cleanup.add(s.client.Close)
	return s, nil
}
