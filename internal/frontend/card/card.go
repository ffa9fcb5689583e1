// Package card presents a tool call to a person: what is being done, to what,
// for how long, and what came back. [New] builds one model of the call, bounded
// and free of control codes, which renders for a terminal or as HTML.
package card

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// Call is a tool call at one moment. It is running until it has a Result or a Failure.
type Call struct {
	Connection, Tool string
	Arguments        json.RawMessage
	Result           json.RawMessage // the tools/call result, as the server sent it
	Failure          string          // an error that is not a tool result
	Elapsed          time.Duration

	// The server's latest progress report. Total is zero when unknown.
	Progress, Total float64
	Message         string
}

type state string

const (
	running state = "running"
	done    state = "done"
	failed  state = "error"
)

// Card is a call made ready to show. It keeps no reference to a large result.
type Card struct {
	state            state
	connection, tool string
	title, subtitle  string
	elapsed          time.Duration
	progress         progress
	output           output
}

// New describes a call. Malformed arguments or results give a plainer card, never an error.
func New(call Call) Card {
	c := Card{
		connection: label(call.Connection, maxName),
		tool:       label(call.Tool, maxName),
		subtitle:   subtitle(call.Arguments),
		elapsed:    max(call.Elapsed, 0),
	}
	act := parseAction(c.connection, c.tool)
	switch {
	case call.Failure != "":
		// The tool may have run, so this title does not claim that it failed.
		c.state, c.title = failed, "Error while "+act.phrase(gerund)
		c.output.addText(call.Failure)
	case len(call.Result) == 0:
		c.state, c.title = running, capitalize(act.phrase(gerund))
		c.progress = newProgress(call)
	default:
		res := parseResult(gjson.ParseBytes(call.Result))
		c.state, c.title = done, capitalize(act.phrase(past))
		if res.isError {
			c.state, c.title = failed, "Failed to "+act.phrase(infinitive)
		}
		c.output.addResult(res)
	}
	return c
}

type progress struct {
	text     string
	measured bool // whether percent is known
	percent  int
}

func newProgress(call Call) progress {
	var p progress
	var amount string
	switch fraction := call.Progress / call.Total; {
	case call.Total > 0 && fraction >= 0:
		p.measured, p.percent = true, int(min(fraction, 1)*100+1e-9)
		amount = fmt.Sprintf("%d%%", p.percent)
	case call.Progress > 0 && call.Message == "":
		amount = fmt.Sprintf("%.10g", call.Progress)
	}
	p.text = strings.TrimSpace(amount + " " + label(call.Message, maxMessage))
	return p
}

// Widths of labels, in terminal cells.
const (
	maxName    = 64
	maxMessage = 120
)

// bytesPerCell is generous, yet it bounds a flood of zero-width characters.
const bytesPerCell = 8

// label turns text of any size into one short, safe line.
func label(s string, width int) string {
	head := prefix(s, width*bytesPerCell)
	text := termtext.Line(head)
	if len(head) < len(s) {
		text += "…"
	}
	return strings.Clone(termtext.Clip(text, width))
}

const noOutput = "No output"

// duration leaves out the first second of a running call, when it would only flicker.
func (c Card) duration() string {
	if c.state == running && c.elapsed < time.Second {
		return ""
	}
	return formatDuration(c.elapsed)
}
