package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func toolsCommand() *command {
	return &command{
		name:    "tools",
		args:    "[NAME]",
		summary: "List the tools of one connection, or of all",
		details: "With a name or a URL, it asks the server. With neither, it prints each connection's stored listing, and starts nothing.",
		examples: []string{
			"prime mcp tools linear",
			"prime mcp tools | grep issue",
			"prime mcp tools https://docs.example/mcp --json | jq -r '.[].name'",
		},
		flags: serverFlags(),
		run:   runTools,
	}
}

func runTools(inv *invocation) error {
	if len(inv.args) == 0 {
		return printStoredTools(inv.out, inv.notes, inv.host)
	}
	server, err := inv.connector.open(inv.args[0])
	if err != nil {
		return err
	}
	tools, err := request(server, bridge.Tools, bridge.Params{})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(jsonArray(tools))
	}
	if len(tools) == 0 {
		inv.notes.notef("%s offers no tools that its settings allow.", server.id)
	}
	for _, tool := range tools {
		printEntry(inv.out, toolEntry("", tool))
	}
	// The note is a courtesy, so a plugin that cannot say is not an error.
	if info, err := request(server, bridge.Info, bridge.Params{}); err == nil && strings.TrimSpace(info.Instructions) != "" {
		inv.notes.notef("%s has instructions for its tools. %s", server.id, runHint(server.command("info"), "read them"))
	}
	return nil
}

func printStoredTools(out *output, notes *notes, h *host.Host) error {
	listings, missing, err := h.StoredListings()
	if err != nil {
		return err
	}
	if out.json {
		var rows []json.RawMessage
		for _, listing := range listings {
			rows = append(rows, fmt.Appendf(nil, `{"connectionId":%s,"tools":%s}`, encode(listing.Connection), jsonArray(listing.Tools)))
		}
		err = out.printRaw(jsonArray(rows))
	} else {
		for _, listing := range listings {
			for _, tool := range listing.Tools {
				printEntry(out, toolEntry(listing.Connection, tool))
			}
		}
	}
	switch {
	case len(missing) > 0:
		notes.notef("Left out, with no stored listing: %s.\n%s", strings.Join(missing, ", "), runHint(program.Command("verify"), "list their tools"))
	case len(listings) == 0:
		notes.notef("No connection is ready to use.\n%s", runHint(program.Command("list"), "see their states"))
	}
	return err
}

// An entry is a tool or a prompt in a list. Its connection is empty if the whole list has the same one.
type entry struct{ connection, name, signature, description string }

func toolEntry(connection string, tool host.Tool) entry {
	return entry{connection, tool.Name(), tool.Signature(), tool.Description()}
}

// printEntry prints an entry. In a pipe that is one line, for grep.
func printEntry(out *output, e entry) {
	name, signature, description := termtext.Line(e.name), termtext.Line(e.signature), firstSentence(e.description)
	prefix := ""
	if e.connection != "" {
		prefix = termtext.Line(e.connection) + " "
	}
	if !out.tty {
		out.printf("%s\n", strings.TrimSpace(prefix+name+signature+"  "+description))
		return
	}
	width := out.width()
	out.printf("%s%s%s\n", prefix, out.bold(name), termtext.Clip(signature, max(width-len(prefix)-len(name), 20)))
	if description != "" {
		out.printf("  %s\n", out.faint(termtext.Clip(description, max(width-2, 20))))
	}
}
