// Package cli is the prime command line. It parses, calls the host and renders.
//
// Each command is a function in a file of its own that returns a [command], and
// has a line in the list in commands.go.
package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// NewHost makes a host from opts, adding the plugins that this program serves.
type NewHost func(opts host.Options) (*host.Host, error)

// Main runs the command line in words, which omits the program's name, and
// returns the exit status. By then every process that it started has ended.
func Main(words []string, newHost NewHost) int {
	inv := newInvocation(newHost)
	defer func() {
		if err := inv.cleanup.run(); err != nil {
			inv.hosts.logger.Warn("closing", "error", err)
		}
	}()
	err := inv.dispatch(rootCommand(), words)
	inv.connector.log.stop(inv.ctx)
	return inv.report(cmp.Or(err, inv.out.flush()))
}

func globalFlags() []urfave.Flag {
	return []urfave.Flag{
		argv.Switch("json", "print data and errors as JSON"),
		argv.Text("profile", "see only what the profile `NAME` allows"),
		argv.Switch("trace", "show on stderr each message to and from a server, its stderr and its log"),
		argv.Text("log-level", "log to stderr at `LEVEL`: trace, debug, info, warn or error"),
		argv.Switch("help", "show this help", "h"),
		argv.Switch("version", "print the version"),
	}
}

// dispatch finds the command that words name, and runs it or prints its help.
func (inv *invocation) dispatch(root *command, words []string) error {
	// Known from the start, so that even a usage error is JSON.
	inv.out.json = hasSwitch(words, "--json", "--json=true")
	path, words := root.walk(words)
	cmd := path.last()
	flags := slices.Concat(cmd.flags, globalFlags())
	if cmd.prepare != nil {
		words = cmd.prepare(flags, words)
	}
	line, err := argv.Parse(flags, words)
	inv.path, inv.line, inv.flags, inv.args = path, line, line.Context, positional(line)

	switch {
	case len(cmd.subcommands) > 0 && len(line.Args) > 0 && line.Args[0] == "help":
		path, _ = root.walk(append(path.names()[1:], line.Args[1:]...))
		return printHelp(inv.out, path)
	case len(cmd.subcommands) > 0 && len(line.Args) > 0:
		return path.unknownCommand(line.Args[0])
	case hasSwitch(words, "--help", "-h"), err == nil && line.Bool("help"):
		if cmd.explain == nil || err != nil || path.checkArgs(inv.args) != nil {
			return printHelp(inv.out, path)
		}
		return inv.run(cmd.explain)
	case err != nil && len(line.Args) > 1 && cmd.takesCommand:
		return usagef("%v; a server's command goes after --", err)
	case errors.Is(err, argv.ErrNoSuchFlag) && cmd.takesWords():
		return usagef("%v; write a value for the server as key=value", err)
	case err != nil:
		return usagef("%v", err)
	}
	return inv.run(cmd.run)
}

// positional returns a line's arguments. --stdio takes the place of NAME, and so counts as the first.
func positional(line argv.Line) []string {
	if slices.ContainsFunc(line.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--stdio=") }) {
		return slices.Concat([]string{"--stdio"}, line.Args, line.Rest)
	}
	return slices.Concat(line.Args, line.Rest)
}

// run applies the global flags, makes the host and runs a command's action.
func (inv *invocation) run(action func(*invocation) error) error {
	inv.out.json = inv.flags.Bool("json")
	if inv.flags.Bool("version") {
		return inv.out.confirm("version", host.Version, "prime "+host.Version)
	}
	if action == nil {
		return printHelp(inv.out, inv.path)
	}
	if err := inv.path.checkArgs(inv.args); err != nil {
		return err
	}
	if err := inv.hosts.setLogLevel(inv.flags.String("log-level")); err != nil {
		return err
	}
	// A log on stderr would tear the status line.
	inv.status.hidden = inv.hosts.logger.IsError()
	inv.signals.ignoresInterrupts.Store(inv.path.last().ignoresInterrupts && !inv.prompter.tty)

	h, err := inv.hosts.open(host.Options{})
	if err != nil {
		return err
	}
	inv.host, inv.connector.host = h, h
	inv.connector.stdio = inv.flags.String("stdio")
	if inv.flags.Bool("trace") {
		inv.connector.log.trace = true
		inv.host = h.For(inv.connector.caller())
	}
	if err := inv.useProfile(); err != nil {
		return err
	}
	return action(inv)
}

func hasSwitch(words []string, spellings ...string) bool {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(spellings, word) })
}
