package cli

import (
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func catalogCommand() *command {
	return &command{
		name:     "catalog",
		args:     "[QUERY]...",
		summary:  "List or search the services that you can connect",
		examples: []string{"prime mcp catalog pull requests", "prime mcp catalog --status connected --json"},
		flags: []urfave.Flag{
			argv.Text("status", "keep the services in one `STATE`, such as connected or setup_required"),
			argv.Number("limit", "show at most `N` services (50)"),
			argv.Text("cursor", "go on from the page that gave `CURSOR`"),
		},
		run: runCatalog,
	}
}

func runCatalog(inv *invocation) error {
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
		inv.notes.notef("No service matches.\n" + `Run "prime mcp add --help" to add a server that is not in the catalog.`)
	case query.Text != "" && query.Cursor == "" && page.Services[0].SetupHint != "":
		inv.notes.notef("\n%s: %s", page.Services[0].ID, page.Services[0].SetupHint)
	case query.Text != "" && query.Cursor == "" && page.Services[0].Connectable:
		inv.notes.notef("\nRun \"%s\" to connect %s.", commandLine("login", page.Services[0].ID), page.Services[0].Label)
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
	return commandLine(append(words, "--cursor", cursor)...)
}
