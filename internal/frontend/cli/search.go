package cli

import (
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func searchCommand() *command {
	return &command{
		name:     "search",
		args:     "QUERY...",
		summary:  "Find tools by what they do",
		details:  "Up to eight connected connections are searched side by side, unless you name one.",
		examples: []string{"prime mcp search create issue", "prime mcp search documents --connection notion"},
		flags: []urfave.Flag{
			argv.Text("connection", "search only `NAME`"),
			argv.Number("limit", "show at most `N` tools (20; never more than 50)"),
		},
		run: runSearch,
	}
}

func runSearch(inv *invocation) error {
	servers := inv.connector.servers()
	found, err := await(inv.status, "Searching", func() (*host.ToolSearch, error) {
		return servers.SearchTools(inv.ctx, strings.Join(inv.args, " "), inv.flags.String("connection"), inv.flags.Int("limit"))
	})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(found)
	}
	var rows [][]cell
	for _, tool := range found.Tools {
		rows = append(rows, []cell{{text: tool.Connection}, {tool.Name, sgrBold}, {text: firstSentence(tool.Description)}})
	}
	inv.out.table([]string{"CONNECTION", "TOOL", "DESCRIPTION"}, rows)
	for _, missed := range found.Unavailable {
		inv.notes.notef("%s was not searched: %s", missed.Connection, missed.Error)
	}
	switch {
	case len(found.Searched)+len(found.Unavailable) == 0:
		inv.notes.notef("Nothing was searched, as nothing is connected yet.\n" + `Run "prime mcp verify" to check your servers, or name one with --connection.`)
	case len(rows) == 0 && len(found.Searched) > 0:
		inv.notes.notef("No tool of %s matches.", strings.Join(found.Searched, ", "))
	}
	if found.Truncated {
		inv.notes.notef("There may be more: raise --limit (up to 50), add a word, or name one connection with --connection.")
	}
	return nil
}
