package cli

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/clients"
	"github.com/prime-mcp/prime/internal/frontend/serve"
)

// serveCommands are the commands that offer connections to other MCP clients.
func serveCommand() *command {
	return &command{
		name:    "serve",
		args:    "[NAME]...",
		summary: "Serve connections to another MCP client, as one server",
		details: "Serves the named connections, or all usable ones, on stdin and stdout. Each tool is listed as CONNECTION__TOOL. " +
			"Begin with --setup, which prints what to run or paste for your client.",
		examples: []string{
			"prime mcp serve --setup claude-code",
			"prime mcp serve linear notion --read-only --setup cursor",
			"prime mcp serve --search",
			"prime mcp serve --listen 127.0.0.1:8700 --token-env-var PRIME_SERVE_TOKEN",
		},
		flags: []urfave.Flag{
			argv.Switch("bare", "serve one connection as itself, under its own names"),
			argv.Switch("search", "list five tools that find and call the others"),
			argv.Text("max-result", "with --search, give a preview of a result over `SIZE` (48KiB; 0 is no limit)"),
			argv.Switch("read-only", "serve only the tools that their servers mark read-only"),
			argv.Text("listen", "serve HTTP at /mcp on this loopback `ADDRESS`"),
			argv.Text("token-env-var", "the `VARIABLE` that holds the token for --listen"),
			argv.List("allow-origin", "let pages of this web `ORIGIN` use --listen, with the token"),
			argv.Text("setup", "print how to add this server to `CLIENT`: "+strings.Join(clients.IDs(), ", ")),
			argv.Switch("write", "with --setup, add the entry to that client's file"),
			argv.Switch("yes", "with --write, do not ask first", "y"),
		},
		run: runServe,
	}
}

func runServe(inv *invocation) error {
	address, tokenVariable, err := listenFlags(inv.flags)
	if err != nil {
		return err
	}
	if inv.flags.Bool("bare") && (len(inv.args) != 1 || inv.flags.Bool("search")) {
		return usagef("--bare takes the name of one connection, and no --search")
	}
	maxResult, err := maxResultFlag(inv.flags)
	if err != nil {
		return err
	}
	if inv.flags.Bool("write") && !inv.flags.IsSet("setup") {
		return usagef("--write needs --setup CLIENT")
	}
	origins, err := originFlags(inv.flags)
	if err != nil {
		return err
	}
	if !inv.flags.IsSet("setup") && !inv.status.tty {
		inv.cleanup.add(queueStderr())
	}
	h, err := inv.hosts.open(host.Options{Shared: true, FollowChanges: true})
	if err != nil {
		return err
	}
	for _, id := range inv.args {
		// On stdio the client's root may yet lead to a project.
		if _, err := h.Connection(id); err != nil && (address.IsValid() || !isOfSomeProject(h, id)) {
			return err
		}
	}
	server := serve.New(h, currentSession(h), serve.Options{
		Connections: inv.args,
		Bare:        inv.flags.Bool("bare"),
		Search:      inv.flags.Bool("search"),
		MaxResult:   maxResult,
		ReadOnly:    inv.flags.Bool("read-only"),
		Origins:     origins,
		Caller:      inv.connector.caller(),
	})
	inv.cleanup.add(server.Close)

	switch {
	case inv.flags.IsSet("setup"):
		return printSetup(inv, server, address, tokenVariable)
	case address.IsValid():
		return listenAndServe(inv, server, address, tokenVariable)
	case inv.prompter.tty:
		inv.notes.notef(`This waits for an MCP client on stdin. To add it to one, run "%s". Ctrl-C ends it.`, program.Command("serve", "--setup", "CLIENT"))
	}
	input, restore := system.BecomeRelay()
	defer restore()
	return server.ServeStdio(inv.ctx, input, os.Stdout)
}

func isOfSomeProject(h *host.Host, id string) bool {
	all, _ := h.AllConnections() // The error about id will do.
	return slices.ContainsFunc(all, func(c host.Connection) bool { return c.ID == id && c.Project != "" })
}

func originFlags(flags *urfave.Context) (origins []string, err error) {
	for _, text := range flags.StringSlice("allow-origin") {
		origin, err := serve.ParseOrigin(text)
		if err != nil {
			return nil, usagef("--allow-origin: %v", err)
		}
		origins = append(origins, origin)
	}
	if origins != nil && !flags.IsSet("listen") {
		return nil, usagef("--allow-origin needs --listen")
	}
	return origins, nil
}

// listenFlags returns the zero address if the server is to use stdio.
func listenFlags(flags *urfave.Context) (address netip.AddrPort, tokenVariable string, err error) {
	tokenVariable = flags.String("token-env-var")
	if !flags.IsSet("listen") {
		if tokenVariable != "" {
			return address, "", usagef("--token-env-var needs --listen")
		}
		return address, "", nil
	}
	if address, err = serve.ParseAddress(flags.String("listen")); err != nil {
		return address, "", usagef("--listen: %v", err)
	}
	if tokenVariable == "" {
		return address, "", usagef("--listen needs --token-env-var, since any program on this machine can reach the port")
	}
	if !secret.IsVariableName(tokenVariable) {
		return address, "", usagef("--token-env-var takes the name of a variable, not the token")
	}
	return address, tokenVariable, nil
}

func listenAndServe(inv *invocation, server *serve.Server, address netip.AddrPort, tokenVariable string) error {
	token, err := inv.host.Variable(inv.ctx, tokenVariable)
	if err != nil {
		return err
	}
	if token = strings.TrimSpace(token); token == "" {
		return &host.Error{
			Code:    host.CodeCredentials,
			Message: tokenVariable + " holds no token",
			Hint:    fmt.Sprintf(`Run "openssl rand -hex 32 | %s".`, program.Command("secret", "set", tokenVariable)),
		}
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return err
	}
	inv.notes.notef("Serving at %s", serve.URL(listener.Addr().String()))
	return server.ServeListener(inv.ctx, listener, token)
}

func printSetup(inv *invocation, server *serve.Server, address netip.AddrPort, tokenVariable string) error {
	program, err := ownPath()
	if err != nil {
		return err
	}
	opts := serve.SetupOptions{Client: inv.flags.String("setup"), Program: program, TokenVariable: tokenVariable, Writing: inv.flags.Bool("write")}
	if address.IsValid() {
		if address.Port() == 0 {
			return usagef("--setup needs a fixed port in --listen")
		}
		opts.Address = address.String()
	}
	setup, err := await(inv.status, "Counting tools", func() (*serve.Setup, error) { return server.Setup(inv.ctx, opts) })
	if err != nil {
		return err
	}
	if inv.out.json {
		err = inv.out.printJSON(setup)
	} else {
		inv.out.printf("%s\n", setup.Text)
		inv.notes.noteAll(setup.Notes...)
	}
	if err != nil || !opts.Writing {
		return err
	}
	return writeSetup(inv, setup)
}

// ownPath is the full path of this program. It prefers the one that the user ran,
// since a package manager's link outlasts the versioned file that it points to.
func ownPath() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	found, err := exec.LookPath(os.Args[0])
	if err != nil {
		return executable, nil
	}
	foundInfo, foundErr := os.Stat(found)
	ownInfo, ownErr := os.Stat(executable)
	if foundErr != nil || ownErr != nil || !os.SameFile(foundInfo, ownInfo) {
		return executable, nil
	}
	return filepath.Abs(found)
}
