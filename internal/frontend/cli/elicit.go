package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// callOptions lets a server put questions to the person at the terminal, if there is one.
func (c *connector) callOptions() *host.CallOptions {
	if !c.prompter.interactive() {
		return &host.CallOptions{}
	}
	var oneAtATime sync.Mutex
	return &host.CallOptions{Elicit: func(ctx context.Context, question host.Elicitation) (host.Answer, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		c.status.pause(true)
		defer c.status.pause(false)
		answer, err := c.elicit(ctx, question)
		if errors.Is(err, io.EOF) {
			return host.Answer{Action: host.Cancel}, nil
		}
		return answer, err
	}}
}

func (c *connector) elicit(ctx context.Context, question host.Elicitation) (host.Answer, error) {
	// The bar keeps the server's words from passing for ours.
	c.notes.notef("%s asks:\n│ %s", question.Connection, strings.ReplaceAll(strings.TrimSpace(termtext.Clean(question.Message)), "\n", "\n│ "))
	if question.URL != "" {
		return c.elicitVisit(ctx, question.URL)
	}
	var form params.Object
	fields := params.Parse(question.Schema).Properties()
	if len(fields) > 0 {
		if reply, err := c.prompter.ask(ctx, "Answer it? [Y/n] "); err != nil || strings.TrimSpace(reply) != "" && !isYes(reply) {
			return host.Answer{Action: host.Decline}, err
		}
	}
	for _, field := range fields {
		value, err := c.askField(ctx, field)
		if err != nil {
			return host.Answer{}, err
		}
		if value != nil {
			form.Set(field.Name, value)
		}
	}
	prompt := "Accept? [y/N] "
	if len(fields) > 0 {
		prompt = fmt.Sprintf("Send %s to %s? [y/N] ", form.JSON(), question.Connection)
	}
	if reply, err := c.prompter.ask(ctx, prompt); err != nil || !isYes(reply) {
		return host.Answer{Action: host.Decline}, err
	}
	return host.Answer{Action: host.Accept, Content: form.JSON()}, nil
}

func (c *connector) elicitVisit(ctx context.Context, url string) (host.Answer, error) {
	c.notes.notef("\n  %s\n", url)
	if reply, err := c.prompter.ask(ctx, "Open this address in your browser? [y/N] "); err != nil || !isYes(reply) {
		return host.Answer{Action: host.Decline}, err
	}
	if err := c.host.OpenBrowser(url); err != nil {
		c.notes.notef("%v\nOpen the address yourself.", err)
	}
	_, err := c.prompter.ask(ctx, "Press Enter when you have finished there. ")
	return host.Answer{Action: host.Accept}, err
}

// askField asks until the reply fits. It returns nil for an optional field left empty.
func (c *connector) askField(ctx context.Context, field params.Property) (json.RawMessage, error) {
	c.notes.notef("%s", strings.TrimSuffix(termtext.Line(cmp.Or(field.Get("title").Str, field.Name)+": "+field.Get("description").Str), ":"))
	for i, choice := range slices.Concat(field.Choices(), field.Items().Choices()) {
		c.notes.notef("  %d) %s", i+1, termtext.Line(cmp.Or(choice.Title, choice.Value.String())))
	}
	fallback := field.Get("default")
	for {
		reply, err := c.prompter.ask(ctx, "  "+termtext.Line(fieldPrompt(field))+" ")
		switch {
		case err != nil:
			return nil, err
		case reply == "" && fallback.Exists():
			return json.RawMessage(fallback.Raw), nil
		case reply == "" && !field.Required:
			return nil, nil
		case reply == "":
			c.notes.notef("  This needs an answer. Ctrl-D cancels.")
			continue
		}
		value, err := fieldValue(field.Schema, reply)
		if err == nil {
			return value, nil
		}
		c.notes.notef("  This %s.", termtext.Line(err.Error()))
	}
}

func fieldPrompt(field params.Property) string {
	kind := cmp.Or(field.Get("format").Str, field.TypeName())
	switch {
	case len(field.Items().Choices()) > 0:
		kind = "choices, with commas between"
	case len(field.Choices()) > 0:
		kind = "choice"
	case kind == "boolean":
		kind = "y/n"
	}
	if fallback := field.Get("default"); fallback.Exists() {
		return kind + " [" + fallback.String() + "] >"
	} else if !field.Required {
		return kind + ", optional >"
	}
	return kind + " >"
}

func fieldValue(schema params.Schema, reply string) (json.RawMessage, error) {
	if choices := schema.Choices(); len(choices) > 0 {
		return pick(choices, reply)
	}
	if choices := schema.Items().Choices(); len(choices) > 0 {
		var picked []json.RawMessage
		for part := range strings.SplitSeq(reply, ",") {
			value, err := pick(choices, part)
			if err != nil {
				return nil, err
			}
			picked = append(picked, value)
		}
		return jsonArray(picked), checkRange(schema, "minItems", "maxItems", strconv.Itoa(len(picked)), " choices")
	}
	if schema.TypeName() == "boolean" {
		switch word := strings.ToLower(strings.TrimSpace(reply)); {
		case isYes(word), word == "true":
			return json.RawMessage("true"), nil
		case word == "n", word == "no", word == "false":
			return json.RawMessage("false"), nil
		}
		return nil, errors.New("takes y or n")
	}
	value, err := schema.Value(reply)
	if err != nil {
		return nil, err
	}
	if gjson.ParseBytes(value).Type == gjson.Number {
		return value, checkRange(schema, "minimum", "maximum", string(value), "")
	}
	return value, checkRange(schema, "minLength", "maxLength", strconv.Itoa(utf8.RuneCountInString(reply)), " characters")
}

// pick finds a choice by its number in the list, or else by its value or title.
func pick(choices []params.Choice, reply string) (json.RawMessage, error) {
	reply = strings.TrimSpace(reply)
	if n, err := strconv.Atoi(reply); err == nil && 1 <= n && n <= len(choices) {
		return json.RawMessage(choices[n-1].Value.Raw), nil
	}
	for _, choice := range choices {
		if reply != "" && (reply == choice.Value.String() || strings.EqualFold(reply, choice.Title)) {
			return json.RawMessage(choice.Value.Raw), nil
		}
	}
	return nil, fmt.Errorf("takes a number from 1 to %d", len(choices))
}

func checkRange(schema params.Schema, lowest, highest, number, unit string) error {
	n := gjson.Parse(number).Num
	if bound := schema.Get(lowest); bound.Type == gjson.Number && n < bound.Num {
		return fmt.Errorf("takes at least %s%s", bound.Raw, unit)
	}
	if bound := schema.Get(highest); bound.Type == gjson.Number && n > bound.Num {
		return fmt.Errorf("takes at most %s%s", bound.Raw, unit)
	}
	return nil
}
