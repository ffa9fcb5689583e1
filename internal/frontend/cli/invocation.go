package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/hashicorp/go-hclog"
	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// An invocation is one run of one command.
type invocation struct {
	// terminated ends at SIGTERM or SIGHUP, and ctx also at SIGINT.
	terminated, ctx context.Context

	path  commandPath
	line  argv.Line
	args  []string // the positional arguments, on both sides of any "--"
	flags *urfave.Context
	json  bool

	host    *host.Host
	logger  hclog.Logger
	newHost NewHost
	closers []func() error

	// out is stdout. It is flushed before a note, a question and the end.
	out                            *bufio.Writer
	stdinTTY, stdoutTTY, stderrTTY bool
	status                         statusLine
	typed                          <-chan string
	stdinRead                      bool

	// saveDir holds the blocks that have been saved.
	saveDir string
	saved   int
}

func newInvocation(newHost NewHost) *invocation {
	terminated, ctx := catchSignals()
	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	return &invocation{
		terminated: terminated,
		ctx:        ctx,
		newHost:    newHost,
		out:        bufio.NewWriterSize(abandonableWriter{ctx, os.Stdout}, 32<<10),
		stdinTTY:   isTerminal(os.Stdin),
		stdoutTTY:  isTerminal(os.Stdout),
		stderrTTY:  isTerminal(os.Stderr),
	}
}

// openHost makes a host that logs and warns as this command line asks, and is
// closed when the command ends. Most commands need only inv.host.
func (inv *invocation) openHost(opts host.Options) (*host.Host, error) {
	opts.Logger = inv.logger
	if opts.Warn == nil {
		opts.Warn = inv.warn
	}
	h, err := inv.newHost(opts)
	if err == nil {
		inv.onClose(h.Close)
	}
	return h, err
}

func (inv *invocation) warn(message string) {
	inv.status.above("prime: warning: " + termtext.Clean(message) + "\n")
}

// onClose runs closer after the output and any error have been printed.
func (inv *invocation) onClose(closer func() error) { inv.closers = append(inv.closers, closer) }

func (inv *invocation) close() {
	for _, closer := range slices.Backward(inv.closers) {
		if err := closer(); err != nil && inv.logger != nil {
			inv.logger.Warn("closing", "error", err)
		}
	}
}

// interactive reports whether a person can be asked a question.
func (inv *invocation) interactive() bool { return inv.stdinTTY && inv.stderrTTY }

// servers is the part of the host that talks to servers.
type servers interface {
	Tools(ctx context.Context, id string) ([]host.Tool, error)
	Tool(ctx context.Context, id, name string) (host.Tool, error)
	SearchTools(ctx context.Context, query, id string, limit int) (*host.ToolSearch, error)
	Call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *host.CallOptions) (host.Result, error)
	Resources(ctx context.Context, id string) ([]json.RawMessage, error)
	ResourceTemplates(ctx context.Context, id string) ([]json.RawMessage, error)
	ReadResource(ctx context.Context, id, uri string, opts *host.CallOptions) (json.RawMessage, error)
	Prompts(ctx context.Context, id string) ([]json.RawMessage, error)
	GetPrompt(ctx context.Context, id, name string, arguments map[string]string, opts *host.CallOptions) (json.RawMessage, error)
}

// servers is how every command reaches a server. A command calls it once.
func (inv *invocation) servers() (servers, error) {
	caller := host.Caller{Elicitation: inv.interactive()}
	if client := inv.session().Join(inv.host, caller, inv.warn); client != nil {
		inv.onClose(client.Close)
		return client, nil
	}
	return inv.host.For(caller), nil
}

func newLogger(flag string) (hclog.Logger, error) {
	name := cmp.Or(flag, os.Getenv("PRIME_MCP_LOG"), "off")
	level := hclog.LevelFromString(name)
	switch level {
	case hclog.NoLevel:
		return nil, usageError("there is no log level "+termtext.ShellJoin(name),
			"Set --log-level or $PRIME_MCP_LOG to trace, debug, info, warn, error or off.")
	case hclog.Off:
		return hclog.NewNullLogger(), nil
	}
	return hclog.New(&hclog.LoggerOptions{Name: "prime", Level: level, Output: cleanWriter{os.Stderr}}), nil
}
