package cli

import (
	"runtime/debug"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/kept"
)

func searchCommand() *command {
	return &command{
		name:    "search",
		args:    "QUERY...",
		summary: "Find tools by what they do",
		details: "It searches the stored listing of every usable connection. It opens up to eight connections that have none, " +
			"and names any that it left out.",
		examples: []string{"prime mcp search create issue", "prime mcp search documents --connection notion"},
		flags: []urfave.Flag{
			argv.Text("connection", "search only `NAME`"),
			argv.Number("limit", "show at most `N` tools (20; never more than 50)"),
		},
		run: runSearch,
	}
}

func runSearch(inv *invocation) error {
	// Nearly all that a search allocates is the listings, which it needs to the end.
	debug.SetGCPercent(800)
	server, err := inv.connector.open(inv.flags.String("connection"))
	if err != nil {
		return err
	}
	query := bridge.Params{Query: strings.Join(inv.args, " "), Limit: inv.flags.Int("limit")}
	found, err := await(inv.status, "Searching", func() (*host.ToolSearch, error) {
		return send(server, bridge.Search, query, host.CallOptions{})
	})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(found)
	}
	printMatches(inv.out, found.Tools)
	noteCoverage(inv.notes, found)
	return nil
}

func printMatches(out *output, matches []host.ToolMatch) {
	if out.tty {
		for _, tool := range matches {
			printEntry(out, entry{tool.Connection, tool.Name, tool.Signature, tool.Description})
		}
		return
	}
	// In a pipe the name stays a column of its own, for cut and awk.
	var rows [][]cell
	for _, tool := range matches {
		rows = append(rows, []cell{{text: tool.Connection}, {text: tool.Name}, {text: tool.Signature + " " + firstSentence(tool.Description)}})
	}
	out.table(make([]string, 3), rows)
}

// noteCoverage says what a search left out. Connections with the same reason share a line.
func noteCoverage(notes *notes, found *host.ToolSearch) {
	var reasons []string
	leftOut := map[string][]string{}
	for _, missed := range found.Unavailable {
		if leftOut[missed.Reason] == nil {
			reasons = append(reasons, missed.Reason)
		}
		leftOut[missed.Reason] = append(leftOut[missed.Reason], missed.Connection)
	}
	for _, reason := range reasons {
		verb := "was"
		if len(leftOut[reason]) > 1 {
			verb = "were"
		}
		notes.notef("%s %s not searched: %s", strings.Join(leftOut[reason], ", "), verb, reason)
	}
	switch {
	case len(found.Searched)+len(found.Unavailable) == 0:
		notes.notef("Nothing was searched, because no connection is ready to use.\n%s", runHint(program.Command("list"), "see their states"))
	case len(found.Tools) == 0 && len(found.Searched) > 8:
		notes.notef("No tool of %d connections matches.", len(found.Searched))
	case len(found.Tools) == 0 && len(found.Searched) == 1:
		notes.notef("No tool of %s matches.\n%s", found.Searched[0], runHint(program.Command("tools", found.Searched[0]), "list them all"))
	case len(found.Tools) == 0 && len(found.Searched) > 0:
		notes.notef("No tool of %s matches.", strings.Join(found.Searched, ", "))
	case found.Truncated:
		notes.notef("There may be more: raise --limit (up to 50), add a word, or name one connection with --connection.")
	}
}

// maxResultFlag reads the limit on a result of serve --search.
func maxResultFlag(flags *urfave.Context) (int, error) {
	if !flags.IsSet("max-result") {
		return kept.DefaultLimit, nil
	}
	if !flags.Bool("search") {
		return 0, usagef("--max-result needs --search, whose read_result tool gives the rest of a result")
	}
	limit, err := kept.ParseLimit(flags.String("max-result"))
	if err != nil {
		return 0, usagef("--max-result: %v", err)
	}
	return limit, nil
}
