package tui

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/card"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// maxShownBytes is the most of one of a server's texts that a page lays out.
const maxShownBytes = 64 << 10

// readTool shows a tool's description and arguments, and offers to call it.
func (s *screen) readTool(c host.Connection, tool host.Tool) {
	schema := params.Parse(tool.InputSchema())
	call := func(arguments json.RawMessage) { s.confirmCall(c, tool, arguments) }
	next := action{"Call", func() { call(json.RawMessage("{}")) }}
	if len(schema.Properties()) > 0 {
		// The one form keeps what was typed while the user comes back to read.
		f := s.schemaForm("Call "+tool.Name(), "call", schema, call)
		next = action{"Fill in and call", func() { s.open(f) }}
	}
	s.show(c.Label+" · "+tool.Name(), func(out *sheet) {
		if tool.ReadOnly() {
			out.text(out.good, "The server says that this tool is read-only.")
		} else {
			out.text(out.warning, "This tool may change things.")
		}
		out.paragraph(out.plain, shorten(strings.TrimSpace(tool.Description())))
		for _, property := range schema.Properties() {
			out.paragraph(out.strong, property.Name+": "+kindOf(property))
			out.text(out.muted, shorten(property.Get("description").Str))
		}
	}, next)
}

// confirmCall asks before it calls a tool that may change things.
func (s *screen) confirmCall(c host.Connection, tool host.Tool, arguments json.RawMessage) {
	if tool.ReadOnly() {
		s.call(c, tool, arguments)
		return
	}
	s.confirm("Call "+tool.Name()+" on "+c.Label+"?", func(out *sheet) {
		out.text(out.warning, "The server does not mark this tool read-only, so it may change things.")
		if string(arguments) != "{}" {
			out.paragraph(out.plain, indented(arguments))
		}
	}, action{"Call", func() {
		s.back()
		s.call(c, tool, arguments)
	}})
}

func (s *screen) call(c host.Connection, tool host.Tool, arguments json.RawMessage) {
	began := time.Now()
	call := card.Call{Connection: c.ID, Tool: tool.Name(), Arguments: arguments}
	running := call
	t := s.startHere(c.Label+" · "+tool.Name(), "", func(ctx context.Context, t *task) outcome {
		options := &host.CallOptions{
			// The user was not asked, so the call must fail if the stored listing is wrong.
			ReadOnly: tool.ReadOnly(),
			Elicit:   t.elicit,
			Progress: func(p host.Progress) {
				s.send(event(func() { running.Progress, running.Total, running.Message = p.Progress, p.Total, p.Message }))
			},
		}
		request := bridge.Params{Connection: c.ID, Tool: tool.Name(), Arguments: arguments}
		result, err := daemon.Do(ctx, s.servers, bridge.Call, request, options)
		call.Result, call.Elapsed = json.RawMessage(result), time.Since(began)
		// There is no retry: the user goes back, and is asked again.
		return outcome{err: err, next: func() { s.showResult(c.Label+" · "+tool.Name(), call) }}
	})
	t.cancelled = "Cancelled. The tool may have run."
	t.status = func(width int) string {
		running.Elapsed = time.Since(began)
		return card.New(running).Terminal(width, true)
	}
}

func (s *screen) showResult(title string, call card.Call) {
	whole := action{"Whole result", func() {
		s.show(title, func(out *sheet) { out.text(out.plain, shorten(resultText(host.Result(call.Result)))) })
	}}
	s.show(title, func(out *sheet) {
		for line := range strings.SplitSeq(card.New(call).Terminal(min(out.width, proseWidth), true), "\n") {
			out.row(line)
		}
	}, whole)
}

// resultText is a result's text if it has nothing else, and otherwise its JSON.
func resultText(result host.Result) string {
	for _, block := range result.Blocks() {
		if gjson.GetBytes(block, "type").Str != "text" {
			return indented(json.RawMessage(result))
		}
	}
	if result.Structured() != nil || result.Text() == "" {
		return indented(json.RawMessage(result))
	}
	return result.Text()
}

func indented(value json.RawMessage) string {
	return strings.TrimSpace(string(termtext.JSON([]byte(gjson.GetBytes(value, "@pretty").Raw))))
}

func shorten(text string) string {
	if len(text) <= maxShownBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxShownBytes], "") + "\n… The screen shows only the first 64 KiB. The shell commands print it all."
}
