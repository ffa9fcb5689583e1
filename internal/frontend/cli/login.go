package cli

import (
	"cmp"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// loginCommands are the commands that sign in and out.
func loginCommands() []*command {
	return []*command{loginCommand(), logoutCommand()}
}

func loginCommand() *command {
	return &command{
		name:    "login",
		args:    "NAME",
		summary: "Sign in to a service or server, then verify it",
		details: "The address to visit is printed, and opened in $BROWSER or the system's browser. " +
			"If the browser is on another machine, paste the address that it ends up at.",
		examples: []string{"prime mcp login linear", "prime mcp login linear --no-browser", "prime mcp login linear --new-account"},
		flags: []urfave.Flag{
			argv.Switch("no-browser", "only print the address"),
			argv.Switch("new-account", "keep the current account, and add another"),
		},
		run: runLogin,
	}
}

func runLogin(inv *invocation) error {
	id := inv.args[0]
	// If there is no such connection or service, Login says so.
	if c, err := inv.host.Connection(id); err == nil && c.Source == host.SourceCatalog {
		if service, err := inv.host.Service(cmp.Or(c.ServiceID, id)); err == nil {
			inv.notes.noteAll(service.Caution, service.Note)
		}
	}
	result, err := inv.host.Login(inv.ctx, id, &host.LoginOptions{
		NewAccount: inv.flags.Bool("new-account"),
		NoBrowser:  inv.flags.Bool("no-browser"),
		Pasted:     inv.prompter.foregroundLines(),
		ShowURL: func(url string) {
			inv.notes.notef("To sign in to %s, open this address:\n\n  %s\n\n"+
				"Waiting for the browser. If it is on another machine, paste the address it ends up at.", id, url)
		},
		Notify:    func(message string) { inv.notes.notef("%s", message) },
		Verifying: func() { inv.notes.notef("Signed in. Checking the connection.") },
	})
	if err != nil {
		return err
	}
	if result.Unverified != nil {
		inv.notes.notef("%s", classify(inv.ctx, result.Unverified).Message)
	}
	switch {
	case inv.out.json:
		return inv.out.printJSON(result.Connection)
	case result.Unverified != nil:
		inv.out.printf("%s\n", termtext.Line(fmt.Sprintf(`The login to %s is saved, but not verified: its status is %s. Run "%s" to check again.`,
			result.ID, result.Status, commandLine("verify", result.ID))))
	default:
		printConnected(inv.out, result.Connection)
	}
	return nil
}

func printConnected(out *output, c host.Connection) {
	line := "Connected to " + c.ID
	if c.Account != "" {
		line += " as " + c.Account
	}
	if c.ToolCount != nil {
		line += ": " + termtext.Count(*c.ToolCount, "tool")
	}
	out.printf("%s.\n", termtext.Line(line))
}

func logoutCommand() *command {
	return &command{
		name:     "logout",
		args:     "NAME",
		summary:  "Forget a login",
		details:  "Only this machine forgets it. To revoke the grant, use the provider's own settings.",
		examples: []string{"prime mcp logout linear"},
		run: func(inv *invocation) error {
			if err := inv.host.Logout(inv.ctx, inv.args[0]); err != nil {
				return err
			}
			return printChange(inv.out, inv.host, "Logged out of", inv.args[0])
		},
	}
}
