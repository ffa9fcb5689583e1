package cli

import (
	"cmp"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func loginCommand() *command {
	return &command{
		name:    "login",
		args:    "NAME",
		summary: "Sign in to a service or server, then verify it",
		details: "Prints the address to visit, and opens it in $BROWSER or the system's browser. " +
			"On a machine with no browser, use --device. If the provider does not offer that, " +
			"open the address elsewhere and paste the one that the browser ends up at.",
		examples: []string{"prime mcp login linear", "prime mcp login tracker --device", "prime mcp login linear --new-account"},
		flags: []urfave.Flag{
			argv.Switch("no-browser", "only print the address"),
			argv.Switch("device", "print a code to enter on another machine"),
			argv.Switch("new-account", "keep the current account, and add another"),
		},
		run: runLogin,
	}
}

func runLogin(inv *invocation) error {
	id, device := inv.args[0], inv.flags.Bool("device")
	note := func(message string) { inv.notes.notef("%s", message) }
	// If there is no such connection or service, Login says so.
	if c, err := inv.host.Connection(id); err == nil && c.Source == host.SourceCatalog {
		if service, err := inv.host.Service(cmp.Or(c.ServiceID, id)); err == nil {
			inv.notes.noteAll(service.Caution, service.Note)
		}
	}
	result, err := inv.host.Login(inv.ctx, id, &host.LoginOptions{
		NewAccount: inv.flags.Bool("new-account"),
		Device:     device,
		NoBrowser:  device || inv.flags.Bool("no-browser"),
		Pasted:     inv.prompter.foregroundLines(),
		ShowURL:    func(url string) { inv.notes.notef("To sign in to %s, open this address:\n\n  %s\n", id, url) },
		Notify:     note,
		AskPaste:   note,
		Verifying:  func() { note("Signed in. Checking the connection.") },
	})
	if err != nil {
		return err
	}
	if result.Unverified != nil {
		note(classify(inv.ctx, result.Unverified).Message)
	}
	switch {
	case inv.out.json:
		return inv.out.printJSON(result.Connection)
	case result.Unverified != nil:
		inv.out.printf("%s\n", termtext.Line(fmt.Sprintf(`The login to %s is saved, but not verified: its status is %s. Run "%s" to check again.`,
			result.ID, result.Status, program.Command("verify", result.ID))))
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
		name:    "logout",
		args:    "NAME",
		summary: "Forget a login",
		details: "Without --revoke, only this machine forgets the login. With it, prime first asks the provider to end the login. " +
			"If that fails, prime says why and forgets the login all the same.",
		examples: []string{"prime mcp logout linear", "prime mcp logout linear --revoke"},
		flags:    []urfave.Flag{argv.Switch("revoke", "also end the login at its provider")},
		run:      runLogout,
	}
}

func runLogout(inv *invocation) error {
	id := inv.args[0]
	var unrevoked, err error
	if inv.flags.Bool("revoke") {
		unrevoked, err = inv.host.Revoke(inv.ctx, id)
	} else {
		err = inv.host.Logout(inv.ctx, id)
	}
	if err != nil {
		return err
	}
	if unrevoked != nil {
		inv.notes.warn(fmt.Sprintf("the login is forgotten here, but was not revoked: %s\nIt may still be valid. To end it, use the provider's own settings.",
			classify(inv.ctx, unrevoked).Message))
	}
	return printChange(inv.out, inv.host, "Logged out of", id)
}
