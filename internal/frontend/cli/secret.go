package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/textfile"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func secretCommand() *command {
	scope := []urfave.Flag{argv.Text("scope", "use the store of `SCOPE`, user or project, whichever servers name the variable")}
	set := &command{
		name:         "set",
		args:         "VARIABLE",
		takesCommand: true,
		summary:      "Store a value, or a command that prints one",
		details: "Reads the value from a hidden prompt, or from stdin without its last newline. It never takes the value as an argument.\n\n" +
			"With a command after --, it stores the command. prime runs that when a server needs the value, and keeps the output only in memory.",
		examples: []string{
			"prime mcp secret set API_TOKEN",
			"pbpaste | prime mcp secret set API_TOKEN",
			"prime mcp secret set GITHUB_TOKEN -- gh auth token",
		},
		flags: scope,
		run:   runSecretSet,
	}
	list := &command{
		name:     "list",
		summary:  "List the stored names, and the connections that use them",
		examples: []string{"prime mcp secret list"},
		run:      runSecretList,
	}
	remove := &command{
		name:     "remove",
		args:     "VARIABLE",
		summary:  "Delete a stored value or command",
		examples: []string{"prime mcp secret remove API_TOKEN"},
		flags:    scope,
		run:      runSecretRemove,
	}
	return &command{
		name:        "secret",
		summary:     "Store the values of variables",
		details:     "Wherever the settings name a variable, prime takes its value from the environment, and failing that from the store.",
		examples:    []string{"prime mcp secret set API_TOKEN", "prime mcp secret list"},
		subcommands: []*command{set, list, remove},
	}
}

func runSecretSet(inv *invocation) error {
	if err := inv.useScope(); err != nil {
		return err
	}
	args, fetch := inv.line.Args, inv.line.Rest
	switch {
	case len(args) == 0:
		return usagef("secret set needs the name of a VARIABLE")
	case len(args) > 1 || !secret.IsSafeName(args[0]):
		return usageError("secret set takes only the name of a variable, of letters, digits and _, and never the value as an argument",
			`Run "`+program.Command("secret", "set", "VARIABLE")+`" and type the value, or pipe it to stdin.`)
	case fetch != nil && cmp.Or(fetch...) == "":
		return usagef("a command must follow --")
	}
	name := args[0]
	if !inv.flags.IsSet("scope") {
		if err := checkScopeIsClear(inv.host, name); err != nil {
			return err
		}
	}
	var err error
	if fetch != nil {
		err = inv.host.SetSecretCommand(inv.ctx, name, fetch)
	} else {
		err = storeValue(inv.ctx, inv.host, inv.prompter, name)
	}
	if err != nil {
		return err
	}
	if os.Getenv(name) != "" {
		inv.notes.notef("%s is also set in this environment, and here that value wins.", name)
	}
	stored := "Stored " + name + "."
	if users := usersOf(inv.host, name); len(users) > 0 {
		stored += " It is used by " + strings.Join(users, ", ") + "."
	}
	return inv.out.confirm("stored", name, stored)
}

// checkScopeIsClear refuses to guess if a value would go to the project while one of
// the user's own servers lacks it. It may be that server's key.
func checkScopeIsClear(h *host.Host, name string) error {
	if h.Identity().Project == "" {
		return nil
	}
	// Storing reports files that cannot be read.
	secrets, _ := h.Secrets()
	connections, _ := h.Connections()
	inProject := slices.ContainsFunc(secrets, func(s host.Secret) bool { return s.Name == name && s.Project != "" })
	var lacking []string
	for _, c := range connections {
		variables, _ := h.Variables(c.ID)
		for _, v := range variables {
			switch {
			case v.Name != name:
			case c.Project != "":
				inProject = true
			case !v.Stored && !v.InEnvironment && !v.Optional:
				lacking = append(lacking, c.ID)
			}
		}
	}
	if !inProject || len(lacking) == 0 {
		return nil
	}
	ids := strings.Join(lacking, ", ")
	return usageError(name+" could be meant for this project or for "+ids+", so it was not stored",
		"Add --scope user to store it for "+ids+", or --scope project for this project's servers.")
}

// usersOf returns the connections that get a stored secret. A project's secret comes last, and wins.
func usersOf(h *host.Host, name string) (users []string) {
	secrets, _ := h.Secrets() // Settings that cannot be read name nobody.
	for _, s := range secrets {
		if s.Name == name {
			users = s.UsedBy
		}
	}
	return users
}

func storeValue(ctx context.Context, h *host.Host, prompter *prompter, name string) error {
	value, err := readSecret(ctx, prompter, name)
	if err != nil {
		return err
	}
	if value == "" {
		return usagef("the value is empty, so %s was not stored", name)
	}
	return h.SetSecret(ctx, name, value)
}

func readSecret(ctx context.Context, prompter *prompter, name string) (string, error) {
	if prompter.tty {
		value, err := prompter.askHidden(ctx, "Value of "+name+": ")
		if errors.Is(err, io.EOF) {
			return "", nil
		}
		return value, err
	}
	// The input may have no end. The host refuses much less than this, and names its limit.
	const pastAnySecret = 1 << 20
	data, err := abandonable(ctx, 0, func() ([]byte, error) { return io.ReadAll(io.LimitReader(textfile.NewReader(os.Stdin), pastAnySecret)) })
	// An editor may leave blank lines after a key. A value of several lines keeps its own.
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && len(bytes.TrimSpace(data[end:])) == 0 {
		data = data[:end]
	}
	value, hasNewline := strings.CutSuffix(string(data), "\n")
	if hasNewline {
		value = strings.TrimSuffix(value, "\r")
	}
	return value, err
}

// offerToStore asks for each key that a saved server lacks. An empty reply skips it.
func offerToStore(ctx context.Context, h *host.Host, prompter *prompter, id string) error {
	if c, err := h.Connection(id); err == nil && c.Project == "" {
		h = h.InUserScope() // A project's server may name the same variable.
	}
	for _, name := range addform.MissingVariables(h, id) {
		value, err := prompter.askHidden(ctx, id+" needs "+name+". Paste it to store it, or press Enter to skip: ")
		if errors.Is(err, io.EOF) {
			return nil
		}
		if value = strings.TrimSpace(value); err == nil && value != "" {
			err = h.SetSecret(ctx, name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func runSecretList(inv *invocation) error {
	secrets, err := inv.host.Secrets()
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(append([]host.Secret{}, secrets...))
	}
	if len(secrets) == 0 {
		inv.notes.notef(`No secret is stored. Run "%s" to store one.`, program.Command("secret", "set", "VARIABLE"))
		return nil
	}
	var rows [][]cell
	for _, s := range secrets {
		rows = append(rows, []cell{{s.Name, sgrBold}, {text: s.Kind}, {text: tilde.Shorten(s.Project)}, {text: strings.Join(s.UsedBy, ", ")}})
	}
	inv.out.table([]string{"VARIABLE", "KIND", "PROJECT", "USED BY"}, rows)
	return nil
}

func runSecretRemove(inv *invocation) error {
	if err := inv.useScope(); err != nil {
		return err
	}
	name := inv.args[0]
	if err := inv.host.RemoveSecret(inv.ctx, name); err != nil {
		return err
	}
	return inv.out.confirm("removed", name, "Removed "+termtext.Line(name)+".")
}
