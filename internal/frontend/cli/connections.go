package cli

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func listCommand() *command {
	return &command{
		name:     "list",
		summary:  "List your connections and their states",
		details:  "It reads the states from disk, and starts or contacts nothing. To check a connection now, use verify.",
		examples: []string{"prime mcp list", "prime mcp list --json | jq -r '.[].connectionId'"},
		flags:    []urfave.Flag{argv.Switch("all", "list every connection, with its project, whatever the profile")},
		run:      runList,
	}
}

func runList(inv *invocation) error {
	list := inv.host.Connections
	if inv.flags.Bool("all") {
		list = inv.host.AllConnections
	}
	rows, err := list()
	if err != nil {
		return err
	}
	err = printConnections(inv.out, inv.notes, rows)
	if !inv.out.json && !inv.flags.Bool("all") {
		inv.notes.noteAll(describeScope(inv.host, rows)...)
	}
	return err
}

func printConnections(out *output, notes *notes, connections []host.Connection) error {
	if out.json {
		return out.printJSON(append([]host.Connection{}, connections...))
	}
	if len(connections) == 0 {
		notes.notef("No connections yet.\n"+`Run "%s" to find a service, or "%s" to add your own server.`, program.Command("catalog"), program.Command("add", "--help"))
	}
	var rows [][]cell
	for _, c := range connections {
		tools := ""
		if c.ToolCount != nil {
			tools = termtext.Count(*c.ToolCount, "tool")
		}
		rows = append(rows, []cell{
			{c.ID, sgrBold}, statusCell(c.Status), {text: tools}, {text: c.Account}, {text: c.Transport},
			{text: tilde.Shorten(c.Project)}, {c.Hidden, sgrYellow}, {cmp.Or(c.Endpoint, c.SetupHint), sgrFaint},
		})
	}
	out.table([]string{"NAME", "STATUS", "TOOLS", "ACCOUNT", "TYPE", "PROJECT", "HIDDEN", "ENDPOINT"}, rows)
	return nil
}

func statusCell(status host.Status) cell {
	switch status {
	case host.StatusConnected:
		return cell{string(status), sgrGreen}
	case host.StatusError:
		return cell{string(status), sgrRed}
	case host.StatusPending:
		return cell{string(status), sgrYellow}
	default:
		return cell{text: string(status)}
	}
}

func getCommand() *command {
	return &command{
		name:     "get",
		args:     "NAME",
		summary:  "Show one connection and its settings",
		details:  "It hides whatever looks like a secret in the URL, arguments or headers.",
		examples: []string{"prime mcp get linear", "prime mcp get linear --json"},
		run:      runGet,
	}
}

func runGet(inv *invocation) error {
	c, err := inv.host.Connection(inv.args[0])
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(c)
	}
	inv.out.printf("%s\n", inv.out.bold(termtext.Line(c.ID)))
	inv.out.field("status", statusCell(c.Status))
	inv.out.field("service", cell{text: c.ServiceID})
	inv.out.field("project", cell{text: describeProject(inv.host, c)})
	inv.out.field("profile", cell{text: describeProfileOf(inv.host)})
	inv.out.field("account", cell{text: c.Account})
	inv.out.field("type", cell{text: c.Transport})
	inv.out.field("endpoint", cell{text: c.Endpoint})
	if c.ToolCount != nil {
		inv.out.field("tools", cell{text: strconv.Itoa(*c.ToolCount)})
	}
	if c.VerifiedAt != 0 {
		inv.out.field("verified", cell{text: time.UnixMilli(c.VerifiedAt).Format("2006-01-02 15:04 MST")})
	}
	inv.out.field("last error", cell{text: c.LastError})
	inv.out.field("next", cell{text: nextStep(c)})

	// A bad entry has no settings to show, and its row has said why.
	if server, err := inv.host.Server(c.ID); err == nil {
		if settings := gjson.ParseBytes(encode(server.Redacted())); settings.Raw != "{}" {
			inv.out.printf("\n%s\n", inv.out.bold("Settings"))
			for name, value := range settings.ForEach {
				inv.out.printf("  %s %s\n", inv.out.faint(name.Str+":"), termtext.Line(value.String()))
			}
		}
	}
	return nil
}

// nextStep says what to do next with a connection.
func nextStep(c host.Connection) string {
	switch {
	case c.Hint != "":
		return c.Hint
	case c.Status == host.StatusConnected, c.Status == host.StatusPending:
		return runHint(program.Command("tools", c.ID), "see its tools")
	default:
		return runHint(program.Command("verify", c.ID), "check it")
	}
}
