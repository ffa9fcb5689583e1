package cli

import (
	"context"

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
	return host.Caller{Warn: c.notes.warn, Trace: c.log.trace, Observe: c.log.observe}
}

// open returns the server that a NAME argument means. It starts nothing yet.
func (c *connector) open(name string) (*server, error) {
	caller := c.caller()
	s := &server{ctx: c.ctx, target: target{id: name, words: []string{name}}, log: c.log, status: c.status}
	if c.prompter.interactive() {
		caller.Elicitation = true
		s.interviewer = &interviewer{prompter: c.prompter, notes: c.notes, openBrowser: c.host.OpenBrowser}
	}
	if c.stdio == "" && !isURL(name) {
		s.client = currentSession(c.host).Client(c.host, caller)
		c.cleanup.add(s.client.Close)
		return s, nil
	}
	target, entry, err := oneOff(name, c.stdio)
	if err != nil {
		return nil, err
	}
	h, err := c.host.WithServer(target.id, entry)
	if err != nil {
		return nil, target.reword(err)
	}
	s.target, s.client = target, daemon.Local(h.For(caller))
	return s, nil
}
