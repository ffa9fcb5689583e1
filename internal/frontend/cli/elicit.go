package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// An interviewer puts a server's questions to the person at the terminal.
type interviewer struct {
	prompter    *prompter
	notes       *notes
	openBrowser func(url string) error
}

// ask gets the answer to one question. Ctrl-D cancels the question.
func (i interviewer) ask(ctx context.Context, question host.Elicitation) (answer host.Answer, err error) {
	// The bar keeps the server's words from passing for ours.
	i.notes.notef("%s asks:\n%s", question.Connection, indentLines(strings.TrimSpace(question.Message), "│ "))
	if question.URL != "" {
		answer, err = i.visit(ctx, question.URL)
	} else {
		answer, err = i.fillIn(ctx, question)
	}
	if errors.Is(err, io.EOF) {
		return host.Answer{Action: host.Cancel}, nil
	}
	return answer, err
}

func (i interviewer) visit(ctx context.Context, url string) (host.Answer, error) {
	i.notes.notef("\n  %s\n", url)
	if agreed, err := i.prompter.askYesNo(ctx, "Open this address in your browser?", false); !agreed {
		return host.Answer{Action: host.Decline}, err
	}
	if err := i.openBrowser(url); err != nil {
		i.notes.notef("%v\nOpen the address yourself.", err)
	}
	_, err := i.prompter.ask(ctx, "Press Enter when you have finished there. ")
	return host.Answer{Action: host.Accept}, err
}

func (i interviewer) fillIn(ctx context.Context, question host.Elicitation) (host.Answer, error) {
	declined := host.Answer{Action: host.Decline}
	fields := params.Parse(question.Schema).Properties()
	var form params.Object
	if len(fields) == 0 {
		// Such a form asks for consent, which Enter alone does not give.
		if agreed, err := i.prompter.askYesNo(ctx, "Accept?", false); !agreed {
			return declined, err
		}
		return host.Answer{Action: host.Accept, Content: form.JSON()}, nil
	}
	if agreed, err := i.prompter.askYesNo(ctx, "Answer it?", true); !agreed {
		return declined, err
	}
	for _, field := range fields {
		value, err := i.askField(ctx, field)
		if err != nil {
			return declined, err
		}
		if value != nil {
			form.Set(field.Name, value)
		}
	}
	if agreed, err := i.prompter.askYesNo(ctx, fmt.Sprintf("Send %s to %s?", form.JSON(), question.Connection), true); !agreed {
		return declined, err
	}
	return host.Answer{Action: host.Accept, Content: form.JSON()}, nil
}

// askField asks until the reply fits. It returns nil for an optional field left empty.
func (i interviewer) askField(ctx context.Context, field params.Property) (json.RawMessage, error) {
	heading := cmp.Or(field.Get("title").Str, field.Name) + ": " + field.Get("description").Str
	i.notes.notef("%s", strings.TrimSuffix(termtext.Line(heading), ":"))
	for _, choice := range field.Menu() {
		i.notes.notef("  %s", termtext.Line(choice))
	}
	fallback := field.Get("default")
	for {
		reply, err := i.prompter.ask(ctx, "  "+termtext.Line(fieldPrompt(field))+" ")
		switch {
		case err != nil:
			return nil, err
		case reply == "" && fallback.Exists():
			return json.RawMessage(fallback.Raw), nil
		case reply == "" && !field.Required:
			return nil, nil
		case reply == "":
			i.notes.notef("  This needs an answer. Ctrl-D cancels.")
			continue
		}
		value, err := field.Answer(reply)
		if err == nil {
			return value, nil
		}
		i.notes.notef("  This %s.", termtext.Line(err.Error()))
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
		return kind + " [" + field.Label(fallback) + "] >"
	}
	if !field.Required {
		return kind + ", optional >"
	}
	return kind + " >"
}
