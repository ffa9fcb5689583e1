package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func catalogCommand() *command {
	return &command{
		name:     "catalog",
		args:     "[QUERY]...",
		summary:  "List or search the services that you can connect",
		examples: []string{"prime mcp catalog pull requests", "prime mcp catalog --status connected --json", "prime mcp catalog --add ~/work/services.json"},
		flags: []urfave.Flag{
			argv.Text("status", "keep the services in one `STATE`, such as connected or setup_required"),
			argv.Number("limit", "show at most `N` services (50)"),
			argv.Text("cursor", "go on from the page that gave `CURSOR`"),
			argv.Text("add", "check the catalog `FILE`, and list it in the settings"),
			argv.Text("remove", "take the catalog `FILE` off that list"),
		},
		run: runCatalog,
	}
}

func runCatalog(inv *invocation) error {
	add, remove := inv.flags.String("add"), inv.flags.String("remove")
	switch {
	case add == "" && remove == "":
		return listServices(inv)
	case add != "" && remove != "", len(inv.args) > 0:
		return usagef("--add and --remove each take one FILE, and go with nothing else")
	case add != "":
		return addCatalog(inv.ctx, inv.out, inv.host, add)
	default:
		return removeCatalog(inv.ctx, inv.out, inv.host, remove)
	}
}

func addCatalog(ctx context.Context, out *output, h *host.Host, path string) error {
	ids, err := h.AddCatalog(ctx, path)
	if err != nil {
		return err
	}
	if out.json {
		return out.printJSON(map[string]any{"added": path, "services": append([]string{}, ids...)})
	}
	out.printf("Added %s from %s.\n", termtext.Count(len(ids), "service"), termtext.Line(path))
	for _, id := range ids {
		service, err := h.Service(id)
		if err != nil {
			return err
		}
		next := cmp.Or(service.SetupHint, `Run "`+program.Command("login", id)+`" to connect it.`)
		out.printf("  %s: %s\n", out.bold(id), termtext.Line(next))
	}
	return nil
}

func removeCatalog(ctx context.Context, out *output, h *host.Host, path string) error {
	if err := h.RemoveCatalog(ctx, path); err != nil {
		return err
	}
	return out.confirm("removed", path, "Removed "+termtext.Line(path)+" from the settings. The file itself stays.")
}

func listServices(inv *invocation) error {
	query := host.ServiceQuery{
		Text:   strings.Join(inv.args, " "),
		Status: host.Status(inv.flags.String("status")),
		Limit:  inv.flags.Int("limit"),
		Cursor: inv.flags.String("cursor"),
	}
	page, err := inv.host.Services(query)
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(page)
	}
	var rows [][]cell
	for _, service := range page.Services {
		rows = append(rows, []cell{{service.ID, sgrBold}, statusCell(service.Status), {text: service.Description}})
	}
	inv.out.table([]string{"SERVICE", "STATUS", "DESCRIPTION"}, rows)
	switch {
	case len(rows) == 0:
		inv.notes.notef("No service matches.\n%s", runHint(program.Command("add", "--help"), "add a server that is not in the catalog"))
	case query.Text != "" && query.Cursor == "" && page.Services[0].SetupHint != "":
		inv.notes.notef("\n%s: %s", page.Services[0].ID, page.Services[0].SetupHint)
	case query.Text != "" && query.Cursor == "" && page.Services[0].Connectable:
		inv.notes.notef("\nRun \"%s\" to connect %s.", program.Command("login", page.Services[0].ID), page.Services[0].Label)
	}
	if page.NextCursor != nil {
		inv.notes.notef(`Run "%s" for more.`, nextPage(inv.args, query, *page.NextCursor))
	}
	return nil
}

func nextPage(args []string, query host.ServiceQuery, cursor string) string {
	words := append([]string{"catalog"}, args...)
	if query.Status != "" {
		words = append(words, "--status", string(query.Status))
	}
	if query.Limit != 0 {
		words = append(words, "--limit", strconv.Itoa(query.Limit))
	}
	return program.Command(append(words, "--cursor", cursor)...)
}
