package cli

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func describeCommand() *command {
	return &command{
		name:     "describe",
		args:     "NAME TOOL",
		summary:  "Show one tool in full",
		examples: []string{"prime mcp describe linear list_issues", "prime mcp describe linear list_issues --json | jq .inputSchema"},
		flags:    serverFlags(),
		run:      onServer(runDescribe),
	}
}

func runDescribe(inv *invocation, server *server) error {
	tool, err := request(server, bridge.Describe, bridge.Params{Tool: inv.args[1]})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(tool)
	}
	printTool(inv.out, server.target, tool)
	return nil
}

func printTool(out *output, server target, tool host.Tool) {
	out.printf("%s", out.bold(termtext.Line(tool.Name())))
	if hints := toolHints(tool); len(hints) > 0 {
		out.printf("  %s", out.faint("(the server says: "+strings.Join(hints, ", ")+")"))
	}
	out.printf("\n")
	printProse(out, tool.Description(), "  ")
	input := params.Parse(tool.InputSchema())
	printFields(out, "Arguments", input)
	printFields(out, "Returns", params.Parse([]byte(gjson.GetBytes(tool, "outputSchema").Raw)))

	call := server.command("call", tool.Name())
	usage := strings.Join(append([]string{call}, requiredWords(input, "", 0)...), " ")
	out.printf("\n%s\n  %s\n", out.bold("Usage"), termtext.Line(usage))
	if input.IsNested() {
		var example bytes.Buffer
		_ = json.Indent(&example, input.Example(), "  ", "  ") // An example is valid JSON.
		out.printf("\n%s\n  %s --args %s\n", out.bold("Example"), termtext.Line(call), termtext.ShellJoin(string(termtext.JSON(example.Bytes()))))
	}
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
	const deepest = 10 // columns: three levels
	for _, p := range properties {
		*budget--
		facts := []string{p.TypeName()}
		if p.Required {
			facts = append(facts, "required")
		}
		for _, keyword := range []string{"default", "format", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "pattern"} {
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

// requiredWords returns a word to fill in for each required member. The required
// members of an object in the first two levels get words of their own.
func requiredWords(schema params.Schema, prefix string, depth int) []string {
	const most = 40
	var words []string
	for _, p := range schema.Properties() {
		if !p.Required || len(words) >= most {
			continue
		}
		var inner []string
		if depth < 2 {
			inner = requiredWords(p.Schema, prefix+p.Name+".", depth+1)
		}
		switch {
		case len(inner) > 0:
			words = append(words, inner...)
		case p.Allows("object") || p.Items().Allows("object"):
			words = append(words, termtext.ShellJoin(prefix+p.Name)+":=JSON")
		default:
			words = append(words, termtext.ShellJoin(prefix+p.Name)+"=...")
		}
	}
	return words
}
