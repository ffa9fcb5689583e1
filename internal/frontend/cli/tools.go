package cli

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

func toolsCommand() *command {
	return &command{
		name:     "tools",
		args:     "NAME",
		summary:  "List a connection's tools",
		examples: []string{"prime mcp tools linear", "prime mcp tools linear --json | jq -r '.[].name'"},
		run:      runTools,
	}
}

func runTools(inv *invocation) error {
	servers := inv.connector.servers()
	id := inv.args[0]
	tools, err := await(inv.status, "Asking "+id, func() ([]host.Tool, error) { return servers.Tools(inv.ctx, id) })
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(jsonArray(tools))
	}
	if len(tools) == 0 {
		inv.notes.notef("%s offers no tools that its settings allow.", id)
	}
	for _, tool := range tools {
		printEntry(inv.out, tool.Name(), params.Parse(tool.InputSchema()).Signature(), tool.Description())
	}
	return nil
}

// printEntry prints one thing that a server offers. In a pipe that is one line, for grep.
func printEntry(out *output, name, signature, description string) {
	name, signature, description = termtext.Line(name), termtext.Line(signature), firstSentence(description)
	if !out.tty {
		out.printf("%s\n", strings.TrimSpace(name+signature+"  "+description))
		return
	}
	width := out.width()
	out.printf("%s%s\n", out.bold(name), termtext.Clip(signature, max(width-len(name), 20)))
	if description != "" {
		out.printf("  %s\n", out.faint(termtext.Clip(description, max(width-2, 20))))
	}
}

func describeCommand() *command {
	return &command{
		name:     "describe",
		args:     "NAME TOOL",
		summary:  "Show one tool in full",
		examples: []string{"prime mcp describe linear list_issues", "prime mcp describe linear list_issues --json | jq .inputSchema"},
		run:      runDescribe,
	}
}

func runDescribe(inv *invocation) error {
	servers := inv.connector.servers()
	id := inv.args[0]
	tool, err := await(inv.status, "Asking "+id, func() (host.Tool, error) { return servers.Tool(inv.ctx, id, inv.args[1]) })
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(tool)
	}
	input := params.Parse(tool.InputSchema())
	inv.out.printf("%s", inv.out.bold(termtext.Line(tool.Name())))
	if hints := toolHints(tool); len(hints) > 0 {
		inv.out.printf("  %s", inv.out.faint("(the server says: "+strings.Join(hints, ", ")+")"))
	}
	inv.out.printf("\n")
	printProse(inv.out, tool.Description(), "  ")
	printFields(inv.out, "Arguments", input)
	printFields(inv.out, "Returns", params.Parse([]byte(gjson.GetBytes(tool, "outputSchema").Raw)))
	inv.out.printf("\n%s\n  %s\n", inv.out.bold("Usage"), termtext.Line(exampleCall(id, tool.Name(), input)))
	return nil
}

func toolHints(tool host.Tool) (hints []string) {
	annotations := gjson.GetBytes(tool, "annotations")
	for _, hint := range [][2]string{{"readOnlyHint", "read-only"}, {"destructiveHint", "destructive"}, {"idempotentHint", "idempotent"}} {
		if annotations.Get(hint[0]).Type == gjson.True {
			hints = append(hints, hint[1])
		}
	}
	return hints
}

func printProse(out *output, text, indent string) {
	if text = strings.TrimSpace(termtext.Clean(text)); text != "" {
		out.printf("%s\n", wrap(text, indent, out.width()))
	}
}

func printFields(out *output, title string, schema params.Schema) {
	if properties := schema.Properties(); len(properties) > 0 {
		out.printf("\n%s\n", out.bold(title))
		budget := 500
		printProperties(out, properties, "  ", &budget)
	}
}

// printProperties prints nested members too, up to a depth and a budget, since a schema may refer to itself.
func printProperties(out *output, properties []params.Property, indent string, budget *int) {
	const deepest = len("      " + "    ")
	for _, p := range properties {
		*budget--
		facts := []string{p.TypeName()}
		if p.Required {
			facts = append(facts, "required")
		}
		for _, keyword := range []string{"default", "format", "minimum", "maximum", "pattern"} {
			if value := p.Get(keyword); value.Type != gjson.Null {
				facts = append(facts, keyword+" "+value.Raw)
			}
		}
		out.printf("%s%s  %s\n", indent, termtext.Line(p.Name), out.faint(termtext.Line(strings.Join(facts, ", "))))
		printProse(out, p.Get("description").Str, indent+"    ")
		if len(indent) < deepest && *budget > 0 {
			printProperties(out, slices.Concat(p.Properties(), p.Items().Properties()), indent+"    ", budget)
		}
	}
}

func exampleCall(id, tool string, input params.Schema) string {
	line := commandLine("call", id, tool)
	for _, p := range input.Properties() {
		if p.Required {
			line += " " + termtext.ShellJoin(p.Name) + "=..."
		}
	}
	return line
}
