package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

func promptsCommand() *command {
	return &command{
		name:     "prompts",
		args:     "NAME",
		summary:  "List a connection's prompts",
		examples: []string{"prime mcp prompts github"},
		run:      runPrompts,
	}
}

func runPrompts(inv *invocation) error {
	servers := inv.connector.servers()
	id := inv.args[0]
	prompts, err := await(inv.status, "Asking "+id, func() ([]json.RawMessage, error) { return servers.Prompts(inv.ctx, id) })
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(jsonArray(prompts))
	}
	if len(prompts) == 0 {
		inv.notes.notef("%s offers no prompts.", id)
	}
	for _, raw := range prompts {
		prompt := gjson.ParseBytes(raw)
		var names []string
		for _, argument := range prompt.Get("arguments").Array() {
			if names = append(names, argument.Get("name").Str); !argument.Get("required").Bool() {
				names[len(names)-1] += "?"
			}
		}
		printEntry(inv.out, prompt.Get("name").Str, "("+strings.Join(names, ", ")+")", prompt.Get("description").Str)
	}
	return nil
}

func promptCommand() *command {
	return &command{
		name:     "prompt",
		args:     "NAME PROMPT [KEY=VALUE]...",
		summary:  "Fill in a prompt",
		details:  "KEY@=FILE takes a value from a file. Each message has its role above it, unless there is only one.",
		examples: []string{"prime mcp prompt github review_pull_request number=42", "prime mcp prompt helper explain code@=main.go --json"},
		run:      runPrompt,
	}
}

func runPrompt(inv *invocation) error {
	values, err := (&argumentReader{ctx: inv.ctx}).readTexts(inv.args[2:])
	if err != nil {
		return err
	}
	servers := inv.connector.servers()
	id, name := inv.args[0], inv.args[1]
	result, err := await(inv.status, "Asking "+id, func() (json.RawMessage, error) {
		return servers.GetPrompt(inv.ctx, id, name, values, inv.connector.callOptions())
	})
	if err != nil {
		hintRPC(err, "see its prompts and their arguments", "prompts", id)
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(result)
	}
	messages := gjson.GetBytes(result, "messages").Array()
	for i, message := range messages {
		if i > 0 {
			inv.out.printf("\n")
		}
		if len(messages) > 1 {
			inv.out.printf("%s\n", inv.out.bold(termtext.Line(message.Get("role").Str)+":"))
		}
		var blocks []json.RawMessage
		for _, block := range message.Get("content").Array() {
			if text := cmp.Or(block.Get("text").Str, block.Get("resource.text").Str); text != "" {
				inv.out.printText(text)
			} else {
				blocks = append(blocks, json.RawMessage(block.Raw))
			}
		}
		err = cmp.Or(err, inv.delivery.saveBlocks(name, blocks))
	}
	return err
}
