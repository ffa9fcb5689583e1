package cli

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/card"
)

// The ways in which call prints a result.
const (
	formatCard = "card"
	formatText = "text"
	formatJSON = "json"
	formatHTML = "html"
)

func callCommand() *command {
	return &command{
		name:    "call",
		args:    "NAME TOOL [ARGUMENT]...",
		summary: "Call a tool",
		details: "An argument is key=value, typed by the tool's schema; key:=JSON; or key@=FILE. Repeat a key to fill an array.\n\n" +
			"A terminal shows a card. A pipe gets the payload alone: the structured content as JSON, or else the text. " +
			"Images and other blocks are saved to files, which are named on stderr.",
		examples: []string{
			"prime mcp call linear list_issues team=Engineering limit=5",
			`prime mcp call db query sql@=report.sql params:='{"year": 2026}'`,
			"prime mcp call db query --args @query.json --output rows.json",
		},
		flags: []urfave.Flag{
			argv.Text("args", "take arguments from `JSON`, from @FILE, or from stdin with -"),
			argv.Text("format", "print the result as `FORMAT`: card, text, json or html"),
			outputFlag(),
		},
		run: runCall,
	}
}

func runCall(inv *invocation) error {
	format, err := callFormat(inv)
	if err != nil {
		return err
	}
	given, err := (&argumentReader{ctx: inv.ctx}).readArguments(inv.args[2:], inv.flags.String("args"))
	if err != nil {
		return err
	}
	file, err := inv.delivery.openOutput(inv.flags.String("output"))
	if err != nil {
		return err
	}
	servers := inv.connector.servers()
	call := card.Call{Connection: inv.args[0], Tool: inv.args[1]}
	tool, err := await(inv.status, "Connecting to "+call.Connection, func() (host.Tool, error) {
		return servers.Tool(inv.ctx, call.Connection, call.Tool)
	})
	if err != nil {
		return err
	}
	if call.Arguments, err = given.typed(call.Connection, tool, inv.notes.warn); err != nil {
		return err
	}
	if err = send(inv, servers, &call); err != nil {
		hintRPC(err, "see what it takes", "describe", call.Connection, call.Tool)
		if format == formatHTML && !errors.Is(err, inv.ctx.Err()) {
			call.Failure = err.Error()
			return cmp.Or(err, inv.delivery.deliver(file, []byte(card.New(call).Page())))
		}
		return err
	}
	return inv.delivery.printResult(call, format, file)
}

func callFormat(inv *invocation) (string, error) {
	switch format := inv.flags.String("format"); {
	case inv.out.json && format != "" && format != formatJSON:
		return "", inv.path.usageError("--json and --format ask for different things")
	case inv.out.json || format == formatJSON:
		inv.out.json = true
		return formatJSON, nil
	case format == "" && inv.out.tty && !inv.flags.IsSet("output"):
		return formatCard, nil
	case format == "":
		return formatText, nil
	case format == formatCard, format == formatText, format == formatHTML:
		return format, nil
	}
	return "", inv.path.usageError("--format takes card, text, json or html")
}

// send makes the call, showing its progress on a terminal, and fills in its result.
func send(inv *invocation, servers servers, call *card.Call) error {
	var mu sync.Mutex
	running := *call
	stop := inv.status.animate(func(width int, elapsed time.Duration) string {
		mu.Lock()
		defer mu.Unlock()
		running.Elapsed = elapsed
		return card.New(running).Terminal(width, colorWanted())
	})
	defer stop()
	opts := inv.connector.callOptions()
	if inv.status.tty {
		opts.Progress = func(p host.Progress) {
			mu.Lock()
			defer mu.Unlock()
			running.Progress, running.Total, running.Message = p.Progress, p.Total, p.Message
		}
	}
	start := time.Now()
	result, err := servers.Call(inv.ctx, call.Connection, call.Tool, call.Arguments, opts)
	call.Result, call.Elapsed = []byte(result), time.Since(start)
	return err
}

func (d *delivery) printResult(call card.Call, format string, file *outputFile) error {
	result := host.Result(call.Result)
	flagged := toolError(call)
	var err error
	switch {
	case format == formatJSON:
		err = d.deliverJSON(file, result)
	case format == formatHTML:
		err = d.deliver(file, []byte(card.New(call).Page()))
	case format == formatCard && file == nil:
		d.out.printf("%s\n", card.New(call).Terminal(min(d.out.width(), 2*proseWidth), d.out.color()))
		if err = d.saveBlocks(call.Tool, result.Blocks()); flagged != nil {
			flagged = shown{flagged}
		}
	case format == formatCard:
		err = cmp.Or(d.deliver(file, []byte(card.New(call).Terminal(proseWidth, false)+"\n")), d.saveBlocks(call.Tool, result.Blocks()))
	case flagged != nil:
		// The text is the error's message, and no payload for the next program.
		err = d.saveBlocks(call.Tool, result.Blocks())
	default:
		err = d.deliverPayload(call.Tool, result, file)
	}
	return cmp.Or(flagged, err)
}

// deliverPayload gives the next program the part of a result that it is most
// likely to want, or all of it if no part will do.
func (d *delivery) deliverPayload(tool string, result host.Result, file *outputFile) (err error) {
	structured, blocks := result.Structured(), result.Blocks()
	onlyData := len(blocks) > 0 && !slices.ContainsFunc(blocks, isText)
	switch {
	case structured != nil:
		err = d.deliverJSON(file, structured)
	case file != nil && onlyData && len(blocks) == 1:
		// The block is the whole result, as a screenshot often is.
		return d.deliver(file, blockContent(gjson.ParseBytes(blocks[0])).data)
	case file != nil && onlyData, len(blocks) == 0 && !gjson.GetBytes(result, "content").IsArray():
		err = d.deliverJSON(file, result)
	default:
		err = d.deliverText(file, result.Text())
	}
	return cmp.Or(err, d.saveBlocks(tool, blocks))
}

// toolError is the error of a result that the server flagged, or nil.
func toolError(call card.Call) error {
	e, ok := errors.AsType[*host.Error](host.Result(call.Result).Err())
	if !ok {
		return nil
	}
	e.Message = call.Connection + ": " + call.Tool + " failed: " + e.Message
	e.Hint = `Run "` + commandLine("describe", call.Connection, call.Tool) + `" to see what it takes.`
	return e
}
