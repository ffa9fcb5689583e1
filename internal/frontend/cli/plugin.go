package cli

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/scaffold"
)

func pluginCommand() *command {
	return &command{
		name:     "plugin",
		summary:  "Write, check and install transport and auth plugins",
		details:  "A plugin is a program, and runs with your rights.",
		examples: []string{"prime mcp plugin list", "prime mcp plugin new auth acme --sdk ~/src/prime"},
		subcommands: []*command{
			{
				name:     "list",
				summary:  "List the built-in and installed plugins",
				examples: []string{"prime mcp plugin list"},
				run:      runPluginList,
			},
			{
				name:     "install",
				args:     "PATH",
				summary:  "Copy a plugin into the agent directory, and pin its checksum",
				details:  "The plugin is run, with your rights, to describe itself. It replaces an installed one of the same name.",
				examples: []string{"prime mcp plugin install ./acme"},
				flags:    []urfave.Flag{argv.Text("sha256", "run it only if its SHA-256 is `HEX`")},
				run:      runPluginInstall,
			},
			{
				name:     "remove",
				args:     "PLUGIN",
				summary:  "Delete an installed plugin",
				examples: []string{"prime mcp plugin remove acme"},
				flags:    []urfave.Flag{argv.Switch("force", "remove it even if connections use it")},
				run:      runPluginRemove,
			},
			{
				name:    "check",
				args:    "PATH",
				summary: "Check a plugin against the contract",
				details: "PATH is an executable, or the name of a built-in or installed plugin. It is run with your rights.",
				examples: []string{
					"prime mcp plugin check ./acme",
					"prime mcp plugin check ./acme --option key=ACME_KEY",
					"prime mcp plugin check stdio",
				},
				flags: []urfave.Flag{
					argv.List("option", "also make a live round trip, with the option `KEY=VALUE` or KEY:=JSON"),
					argv.Text("endpoint", "ask an auth plugin about the server at `URL`"),
				},
				run: runPluginCheck,
			},
			{
				name:     "new",
				args:     "auth|transport PLUGIN",
				summary:  "Start a plugin: a Go module that builds, with a test",
				examples: []string{"prime mcp plugin new auth acme --sdk ~/src/prime"},
				flags: []urfave.Flag{
					argv.Text("dir", "write it to `DIR`, and not to a directory of its name"),
					argv.Text("sdk", "build against the clone of prime in `DIR`"),
				},
				run: runPluginNew,
			},
		},
	}
}

func runPluginList(inv *invocation) error {
	plugins, err := inv.host.Plugins()
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(plugins)
	}
	var rows [][]cell
	for _, p := range plugins {
		source := cell{"installed", ""}
		if p.Builtin {
			source = cell{"built in", sgrFaint}
		}
		rows = append(rows, []cell{{p.Name, sgrBold}, {p.Kind, ""}, {p.Version, ""}, source, {p.Description, ""}})
	}
	inv.out.table([]string{"NAME", "KIND", "VERSION", "SOURCE", "DESCRIPTION"}, rows)
	return nil
}

func runPluginInstall(inv *invocation) error {
	p, err := inv.host.InstallPlugin(inv.ctx, inv.args[0], inv.flags.String("sha256"))
	if err != nil {
		return err
	}
	inv.notes.notef("Plugin %s runs with your rights, and is not sandboxed.", p.Name)
	if len(p.Variables) > 0 {
		inv.notes.notef("It asks for these variables: %s.", termtext.Line(strings.Join(p.Variables, ", ")))
	}
	if inv.out.json {
		return inv.out.printJSON(p)
	}
	inv.out.printf("Installed %s plugin %s %s, with SHA-256 %s.\n", p.Kind, p.Name, termtext.Line(p.Version), p.SHA256)
	inv.out.printf("Use it by adding \"--%s %s\" to \"%s\".\n", p.Kind, p.Name, program.Command("add"))
	return nil
}

func runPluginRemove(inv *invocation) error {
	name := inv.args[0]
	users, err := inv.host.RemovePlugin(inv.ctx, name, inv.flags.Bool("force"))
	if err != nil {
		return err
	}
	if len(users) > 0 {
		inv.notes.notef("These connections will fail until it is installed again: %s.", strings.Join(users, ", "))
	}
	return inv.out.confirm("removed", name, "Removed plugin "+name+".")
}

func runPluginCheck(inv *invocation) error {
	opts := &host.CheckOptions{Endpoint: inv.flags.String("endpoint")}
	if inv.flags.IsSet("option") || opts.Endpoint != "" {
		opts.Options = func(schema json.RawMessage) (json.RawMessage, error) {
			options := json.RawMessage("{}")
			if err := addform.ReadOptions(inv.flags, "option", params.Parse(schema), &options); err != nil {
				return nil, usagef("%v", err)
			}
			return options, nil
		}
	}
	checks, err := inv.host.CheckPlugin(inv.ctx, inv.args[0], opts)
	if checks != nil && inv.out.json {
		return cmp.Or(inv.out.printJSON(checks), err)
	}
	for _, check := range checks {
		sgr := map[string]string{"passed": sgrGreen, "failed": sgrRed, "skipped": sgrFaint}[check.Outcome]
		inv.out.printf("%s%*s%-21s%s\n", inv.out.styled(sgr, check.Outcome), 9-len(check.Outcome), "", check.Check, check.Detail)
	}
	return err
}

func runPluginNew(inv *invocation) error {
	p := scaffold.Plugin{Kind: inv.args[0], Name: inv.args[1], Checkout: inv.flags.String("sdk")}
	if err := inv.host.CheckPluginName(p.Kind, p.Name); err != nil {
		return err
	}
	dir := filepath.Clean(cmp.Or(inv.flags.String("dir"), p.Name))
	if err := p.Write(dir); err != nil {
		return usagef("%v", err)
	}
	if p.Checkout == "" {
		inv.notes.notef("The sdk is not published, so %s builds only against a clone of prime. Put its path in place of CLONE, or use --sdk next time.", p.Name)
	}
	steps := []string{termtext.ShellJoin("cd", dir)}
	if p.Checkout == "" {
		steps = append(steps, "go mod edit -replace "+scaffold.Module+"=CLONE", "go mod tidy")
	}
	file := p.Name + system.ProgramSuffix
	steps = append(steps, "go test", "go build -o "+file, program.Command("plugin", "check", "./"+file), program.Command("plugin", "install", "./"+file))
	if inv.out.json {
		return inv.out.printJSON(map[string]any{"name": p.Name, "kind": p.Kind, "dir": dir, "next": steps})
	}
	inv.out.printf("Wrote %s plugin %s. Next:\n\n  %s\n", p.Kind, p.Name, termtext.Clean(strings.Join(steps, "\n  ")))
	return nil
}
