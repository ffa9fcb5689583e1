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
	servers, err := inv.servers()
	if err != nil {
		return err
	}
	id := inv.args[0]
	tools, err := await(inv, "Asking "+id, func() ([]host.Tool, error) { return servers.Tools(inv.ctx, id) })
	if err != nil {
		return err
	}
	if inv.json {
		return inv.printRaw(jsonArray(tools))
	}
	if len(tools) == 0 {
		inv.notef("%s offers no tools that its settings allow.", id)
	}
	for _, tool := range tools {
		inv.printEntry(tool.Name(), params.Parse(tool.InputSchema()).Signature(), tool.Description())
	}
	return nil
}

// printEntry prints one thing that a server offers. In a pipe that is one line, for grep.
func (inv *invocation) printEntry(name, signature, description string) {
	name, signature, description = termtext.Line(name), termtext.Line(signature), firstSentence(description)
	if !inv.stdoutTTY {
		inv.printf("%s\n", strings.TrimSpace(name+signature+"  "+description))
		return
	}
	width := inv.width()
	inv.printf("%s%s\n", inv.bold(name), termtext.Clip(signature, max(width-len(name), 20)))
	if description != "" {
		inv.printf("  %s\n", inv.faint(termtext.Clip(description, max(width-2, 20))))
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
	servers, err := inv.servers()
	if err != nil {
		return err
	}
	id := inv.args[0]
	tool, err := await(inv, "Asking "+id, func() (host.Tool, error) { return servers.Tool(inv.ctx, id, inv.args[1]) })
	if err != nil {
		return err
	}
	if inv.json {
		return inv.printRaw(tool)
	}
	input := params.Parse(tool.InputSchema())
	inv.printf("%s", inv.bold(termtext.Line(tool.Name())))
	if hints := toolHints(tool); len(hints) > 0 {
		inv.printf("  %s", inv.faint("(the server says: "+strings.Join(hints, ", ")+")"))
	}
	inv.printf("\n")
	inv.printProse(tool.Description(), "  ")
	inv.printFields("Arguments", input)
	inv.printFields("Returns", params.Parse([]byte(gjson.GetBytes(tool, "outputSchema").Raw)))
	inv.printf("\n%s\n  %s\n", inv.bold("Usage"), termtext.Line(exampleCall(id, tool.Name(), input)))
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

func (inv *invocation) printProse(text, indent string) {
	if text = strings.TrimSpace(termtext.Clean(text)); text != "" {
		inv.printf("%s\n", wrap(text, indent, inv.width()))
	}
}

func (inv *invocation) printFields(title string, schema params.Schema) {
	if properties := schema.Properties(); len(properties) > 0 {
		inv.printf("\n%s\n", inv.bold(title))
		budget := 500
		inv.printProperties(properties, "  ", &budget)
	}
}

// printProperties prints nested members too, up to a depth and a budget, since a schema may refer to itself.
func (inv *invocation) printProperties(properties []params.Property, indent string, budget *int) {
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
		inv.printf("%s%s  %s\n", indent, termtext.Line(p.Name), inv.faint(termtext.Line(strings.Join(facts, ", "))))
		inv.printProse(p.Get("description").Str, indent+"    ")
		if len(indent) < deepest && *budget > 0 {
			inv.printProperties(slices.Concat(p.Properties(), p.Items().Properties()), indent+"    ", budget)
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
