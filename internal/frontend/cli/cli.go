// Package cli is the prime command line. It parses, calls the host and renders.
//
// Each command is a function in a file of its own that returns a [command], and
// has a line in one of the lists that commands.go joins.
package cli

import (
	"cmp"
	"errors"
	"slices"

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
	return inv.report(cmp.Or(err, inv.out.flush()))
}

func globalFlags() []urfave.Flag {
	return []urfave.Flag{
		argv.Switch("json", "print data and errors as JSON"),
		argv.Text("log-level", "log to stderr at `LEVEL`: trace, debug, info, warn or error"),
		argv.Switch("help", "show this help", "h"),
		argv.Switch("version", "print the version"),
	}
}

func (inv *invocation) dispatch(root *command, words []string) error {
	// Known from the start, so that even a usage error is JSON.
	inv.out.json = hasSwitch(words, "--json", "--json=true")
	path, words := root.walk(words)
	cmd := path.last()
	flags := slices.Concat(cmd.flags, globalFlags())
	if cmd.prepare != nil {
		words = cmd.prepare(flags, words)
	}
	line, err := argv.Split(flags, words)
	switch {
	case len(cmd.subcommands) > 0 && len(line.Args) > 0 && line.Args[0] == "help":
		path, _ = root.walk(append(path.names()[1:], line.Args[1:]...))
		return printHelp(inv.out, path)
	case len(cmd.subcommands) > 0 && len(line.Args) > 0:
		return path.unknownCommand(line.Args[0])
	case hasSwitch(words, "--help", "-h"):
		return printHelp(inv.out, path)
	case err != nil && len(line.Args) > 1 && cmd.takesCommand:
		return path.usageError("%v; a server's command goes after --", err)
	case errors.Is(err, argv.ErrNoSuchFlag) && cmd.takesWords():
		return path.usageError("%v; a value for the server is written key=value", err)
	case err != nil:
		return path.usageError("%v", err)
	}
	inv.path, inv.line, inv.args = path, line, slices.Concat(line.Args, line.Rest)

	app := &urfave.Command{Name: cmd.name, Flags: flags, Action: inv.run}
	for _, parent := range slices.Backward(path[:len(path)-1]) {
		app = &urfave.Command{Name: parent.name, Subcommands: []*urfave.Command{app}}
		app.HideHelp, app.Subcommands[0].HideHelp = true, true
	}
	return argv.App(app).RunContext(inv.ctx, slices.Concat(path.names(), line.Flags))
}

func (inv *invocation) run(flags *urfave.Context) (err error) {
	inv.flags, inv.out.json = flags, flags.Bool("json")
	cmd := inv.path.last()
	switch {
	case flags.Bool("version"):
		return printVersion(inv.out)
	case cmd.run == nil:
		return printHelp(inv.out, inv.path)
	}
	if err := inv.path.checkArgs(inv.args); err != nil {
		return err
	}
	if err := inv.hosts.setLogLevel(flags.String("log-level")); err != nil {
		return err
	}
	// A log on stderr would tear the status line.
	inv.status.hidden = inv.hosts.logger.IsError()
	if inv.host, err = inv.hosts.open(host.Options{}); err != nil {
		return err
	}
	inv.connector.host = inv.host
	return cmd.run(inv)
}

func printVersion(out *output) error {
	if out.json {
		return out.printJSON(map[string]string{"version": host.Version})
	}
	out.printf("prime %s\n", host.Version)
	return nil
}

func hasSwitch(words []string, spellings ...string) bool {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(spellings, word) })
}
