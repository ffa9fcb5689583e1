package cli

import (
	"cmp"
	"io"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A hostOpener makes hosts that log and warn as the command line asks.
type hostOpener struct {
	newHost NewHost
	logger  hclog.Logger
	notes   *notes
	cleanup *cleanup
}

// open makes a host that is closed when the command ends. It is for a command
// that needs other options than the invocation's own host has.
func (o *hostOpener) open(opts host.Options) (*host.Host, error) {
	opts.Logger = o.logger
	if opts.Warn == nil {
		opts.Warn = o.notes.warn
	}
	h, err := o.newHost(opts)
	if err != nil {
		return nil, err
	}
	o.cleanup.add(h.Close)
	return h, nil
}

// setLogLevel takes the level from the flag, or else from $PRIME_MCP_LOG.
func (o *hostOpener) setLogLevel(flag string) error {
	name := cmp.Or(flag, os.Getenv("PRIME_MCP_LOG"), "off")
	level := hclog.LevelFromString(name)
	if level == hclog.NoLevel {
		return usageError("there is no log level "+termtext.ShellJoin(name),
			"Set --log-level or $PRIME_MCP_LOG to trace, debug, info, warn, error or off.")
	}
	if level != hclog.Off {
		o.logger = hclog.New(&hclog.LoggerOptions{Name: "prime", Level: level, Output: cleanWriter{os.Stderr}})
	}
	return nil
}

// A cleanWriter drops control codes from whole lines, such as a log's.
type cleanWriter struct{ w io.Writer }

func (c cleanWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(c.w, termtext.Clean(string(p)))
	return len(p), err
}
