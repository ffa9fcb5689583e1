package cli

import (
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

func bridgeCommand() *command {
	return &command{
		name:    "bridge",
		summary: "Serve another program, as JSON-RPC on stdin and stdout",
		details: "The Python module starts this command. Each line is one message; docs/bridge.md has the protocol. " +
			"The bridge and its servers end when its input ends.",
		examples: []string{"prime mcp bridge", "prime mcp bridge --allow-login"},
		flags: []urfave.Flag{
			argv.Switch("allow-login", "let mcp.begin_login open a browser, because a person is behind every such request"),
		},
		ignoresInterrupts: true,
		anyProfile:        true,
		run:               runBridge,
	}
}

func runBridge(inv *invocation) error {
	if inv.prompter.tty {
		inv.notes.notef(`Type one request a line, such as {"id":1,"method":"connections"}. Ctrl-D ends the bridge.`)
	}
	server := bridge.Server{Host: inv.host, Profile: os.Getenv(host.ProfileVariable), AllowLogin: inv.flags.Bool("allow-login")}
	if os.Getenv(daemon.NameVariable) != "" {
		session := currentSession(inv.host)
		server.Join = func(caller host.Caller) bridge.Forwarder { return session.Client(inv.host, caller) }
	}
	// An interrupt is meant for the client, which cancels what it wants to.
	return server.ServeStdio(inv.terminated)
}
