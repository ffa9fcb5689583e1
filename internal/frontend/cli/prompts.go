package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func promptsCommand() *command {
	return &command{
		name:     "prompts",
		args:     "NAME",
		summary:  "List a connection's prompts",
		examples: []string{"prime mcp prompts github"},
		flags:    serverFlags(),
		run:      onServer(runPrompts),
	}
}

func runPrompts(inv *invocation, server *server) error {
	prompts, err := request(server, bridge.Prompts, bridge.Params{})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(jsonArray(prompts))
	}
	if len(prompts) == 0 {
		inv.notes.notef("%s offers no prompts.", server.id)
	}
	for _, raw := range prompts {
		prompt := gjson.ParseBytes(raw)
		printEntry(inv.out, entry{name: prompt.Get("name").Str, signature: promptSignature(prompt), description: prompt.Get("description").Str})
	}
	return nil
}

func promptSignature(prompt gjson.Result) string {
	var names []string
	for _, argument := range prompt.Get("arguments").Array() {
		name := argument.Get("name").Str
		if !argument.Get("required").Bool() {
			name += "?"
		}
		names = append(names, name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func promptCommand() *command {
	return &command{
		name:     "prompt",
		args:     "NAME PROMPT [KEY=VALUE]...",
		summary:  "Fill in a prompt",
		details:  "KEY@=FILE takes a value from a file. If the prompt has several messages, each gets its role as a heading.",
		examples: []string{"prime mcp prompt github review_pull_request number=42", "prime mcp prompt helper explain code@=main.go --json"},
		flags:    serverFlags(),
		run:      runPrompt,
	}
}

func runPrompt(inv *invocation) error {
	name := inv.args[1]
	values, err := readTexts(inv.ctx, inv.args[2:])
	if err != nil {
		return err
	}
	delivery, err := newDelivery(inv, name)
	if err != nil {
		return err
	}
	server, err := inv.connector.open(inv.args[0])
	if err != nil {
		return err
	}
	result, err := request(server, bridge.Prompt, bridge.Params{Name: name, Arguments: encode(values)})
	if e := withCode(err, host.CodeRPC); e != nil && remedyOf(e) != host.RemedyVisit {
		explainRefusedPrompt(e, server, name, values)
	}
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(result)
	}
	return delivery.attach(printMessages(inv.out, result))
}

// explainRefusedPrompt adds to a server's error the arguments that its listing shows
// to be missing. Looking only now spares every other call a listing.
func explainRefusedPrompt(e *host.Error, server *server, name string, values map[string]string) {
	e.Hint = runHint(server.command("prompts"), "see its prompts and their arguments")
	prompts, _ := request(server, bridge.Prompts, bridge.Params{}) // Without them, the error stands as it is.
	i := slices.IndexFunc(prompts, func(raw json.RawMessage) bool { return gjson.GetBytes(raw, "name").Str == name })
	if i < 0 {
		return
	}
	prompt := gjson.ParseBytes(prompts[i])
	var missing []string
	for _, argument := range prompt.Get("arguments").Array() {
		_, given := values[argument.Get("name").Str]
		if !given && argument.Get("required").Bool() {
			missing = append(missing, argument.Get("name").Str)
		}
	}
	if len(missing) > 0 {
		e.Message += termtext.Clean(fmt.Sprintf("\n  %s%s needs %s", name, promptSignature(prompt), strings.Join(missing, ", ")))
	}
}

// printMessages prints the text of a prompt's messages, and returns their other blocks.
func printMessages(out *output, result json.RawMessage) (others []block) {
	messages := gjson.GetBytes(result, "messages").Array()
	for i, message := range messages {
		if i > 0 {
			out.printf("\n")
		}
		if len(messages) > 1 {
			out.printf("%s\n", out.bold(termtext.Line(message.Get("role").Str)+":"))
		}
		for _, fields := range message.Get("content").Array() {
			if text := cmp.Or(fields.Get("text").Str, fields.Get("resource.text").Str); text != "" {
				out.printText(text)
			} else if !isText([]byte(fields.Raw)) {
				others = append(others, parseBlock(fields))
			}
		}
	}
	return others
}
