package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

func listCommand() *command {
	return &command{
		name:     "list",
		summary:  "List your connections and their states",
		details:  "The states come from disk: nothing is started or contacted. To check one now, use verify.",
		examples: []string{"prime mcp list", "prime mcp list --json | jq -r '.[].connectionId'"},
		run:      runList,
	}
}

func runList(inv *invocation) error {
	rows, err := inv.host.Connections()
	if err != nil {
		return err
	}
	return printConnections(inv.out, inv.notes, rows)
}

func printConnections(out *output, notes *notes, connections []host.Connection) error {
	if out.json {
		return out.printJSON(append([]host.Connection{}, connections...))
	}
	if len(connections) == 0 {
		notes.notef("No connections yet.\n" + `Run "prime mcp catalog" to find a service, or "prime mcp add --help" to add your own server.`)
	}
	var rows [][]cell
	for _, c := range connections {
		tools := ""
		if c.ToolCount != nil {
			tools = termtext.Count(*c.ToolCount, "tool")
		}
		rows = append(rows, []cell{
			{c.ID, sgrBold}, statusCell(c.Status), {text: tools}, {text: c.Account}, {text: c.Transport},
			{cmp.Or(c.Endpoint, c.SetupHint), sgrFaint},
		})
	}
	out.table([]string{"NAME", "STATUS", "TOOLS", "ACCOUNT", "TYPE", "ENDPOINT"}, rows)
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
		details:  "Whatever looks like a secret in its URL, arguments or headers is hidden.",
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
	field := func(name string, value cell) {
		if value.text != "" {
			inv.out.printf("  %s %s\n", inv.out.faint(fmt.Sprintf("%-10s", name)), inv.out.styled(value.sgr, termtext.Line(value.text)))
		}
	}
	inv.out.printf("%s\n", inv.out.bold(termtext.Line(c.ID)))
	field("status", statusCell(c.Status))
	field("service", cell{text: c.ServiceID})
	field("account", cell{text: c.Account})
	field("type", cell{text: c.Transport})
	field("endpoint", cell{text: c.Endpoint})
	if c.ToolCount != nil {
		field("tools", cell{text: strconv.Itoa(*c.ToolCount)})
	}
	if c.VerifiedAt != 0 {
		field("verified", cell{text: time.UnixMilli(c.VerifiedAt).Format("2006-01-02 15:04 MST")})
	}
	field("last error", cell{text: c.LastError})
	field("next", cell{text: nextStep(c)})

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

// nextStep says how to bring a connection nearer to being used.
func nextStep(c host.Connection) string {
	run := func(verb, purpose string) string {
		return fmt.Sprintf(`Run "%s" to %s.`, commandLine(verb, c.ID), purpose)
	}
	switch {
	case c.Status == host.StatusDisabled:
		return run("enable", "use it again")
	case c.SetupHint != "":
		return c.SetupHint
	case c.Status == host.StatusConnected, c.Status == host.StatusPending:
		return run("tools", "see its tools")
	case c.CanLogin:
		return run("login", "sign in")
	default:
		return run("verify", "check it")
	}
}
