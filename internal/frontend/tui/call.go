package tui

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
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
	readOnly := s.host.IsReadOnly(c.ID, tool)
	call := func(arguments json.RawMessage) { s.confirmCall(c, tool, readOnly, arguments) }
	next := action{"Call", func() { call(json.RawMessage("{}")) }}
	if len(schema.Properties()) > 0 {
		// The one form keeps what was typed while the user comes back to read.
		f := s.schemaForm("Call "+tool.Name(), "call", schema, call)
		next = action{"Fill in and call", func() { s.open(f) }}
	}
	s.show(c.Label+" · "+tool.Name(), func(out *sheet) { out.tool(tool, readOnly) }, next)
}

func (s *sheet) tool(tool host.Tool, readOnly bool) {
	if readOnly {
		s.text(s.good, "This tool is read-only.")
	} else {
		s.text(s.warning, "This tool may change things.")
	}
	s.paragraph(s.plain, shorten(strings.TrimSpace(tool.Description())))
	for _, property := range params.Parse(tool.InputSchema()).Properties() {
		s.paragraph(s.strong, property.Name+": "+kindOf(property))
		s.text(s.muted, shorten(property.Get("description").Str))
	}
}

// confirmCall asks before it calls a tool that may change things.
func (s *screen) confirmCall(c host.Connection, tool host.Tool, readOnly bool, arguments json.RawMessage) {
	if readOnly {
		s.call(c, tool, arguments, false)
		return
	}
	s.confirm("Call "+tool.Name()+" on "+c.Label+"?", func(out *sheet) {
		out.text(out.warning, "This tool is not read-only, so it may change things.")
		if string(arguments) != "{}" {
			out.paragraph(out.plain, indented(arguments))
		}
	}, action{"Call", func() {
		s.back()
		s.call(c, tool, arguments, true)
	}})
}

// call makes a call. If the user has confirmed it, that is also its approval.
func (s *screen) call(c host.Connection, tool host.Tool, arguments json.RawMessage, confirmed bool) {
	began := time.Now()
	call := card.Call{Connection: c.ID, Tool: tool.Name(), Arguments: arguments}
	running := call
	t := s.startHere(c.Label+" · "+tool.Name(), "", func(ctx context.Context, t *task) outcome {
		options := &host.CallOptions{
			// If the user was not asked, the call must fail if the stored listing is wrong.
			ReadOnly: !confirmed,
			Approve: func(ctx context.Context, call host.Approval) (bool, error) {
				if confirmed {
					return true, nil
				}
				return t.approve(ctx, call)
			},
			Elicit: t.elicit,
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
	whole := action{"Whole result", func() { s.read(title, resultText(host.Result(call.Result))) }}
	s.show(title, func(out *sheet) {
		for line := range strings.SplitSeq(card.New(call).Terminal(min(out.width, proseWidth), true), "\n") {
			out.row(line)
		}
	}, whole)
}

// resultText is all that a result says, as a person reads it.
func resultText(result host.Result) string {
	var parts []string
	for _, raw := range result.Blocks() {
		block := gjson.ParseBytes(raw)
		text := cmp.Or(block.Get("text").Str, block.Get("resource.text").Str)
		switch {
		case block.Get("data").Exists(), block.Get("resource.blob").Exists():
			parts = append(parts, "["+cmp.Or(block.Get("mimeType").Str, block.Get("resource.mimeType").Str, "binary")+" data, which the shell command saves]")
		case text == "" && block.Get("type").Str != "text":
			parts = append(parts, indented(raw))
		case gjson.Valid(text) && gjson.Parse(text).Type == gjson.JSON:
			parts = append(parts, indented(json.RawMessage(text)))
		default:
			parts = append(parts, text)
		}
	}
	// Most servers say the same in both, or wrap the text as the one member of an object.
	if structured := result.Structured(); structured != nil {
		members := gjson.GetBytes(structured, "@values").Array()
		wrapsText := len(members) == 1 && members[0].Type == gjson.String && members[0].Str == result.Text()
		if !wrapsText && !slices.Contains(parts, indented(structured)) {
			parts = append(parts, indented(structured))
		}
	}
	return strings.Join(parts, "\n\n")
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
