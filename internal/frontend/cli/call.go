package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/card"
)

func callCommand() *command {
	return &command{
		name:    "call",
		args:    "NAME TOOL [ARGUMENT]...",
		summary: "Call a tool",
		details: "An argument is key=value, which gets its type from the tool's schema; key:=JSON; or key@=FILE. " +
			"Repeat a key to fill an array, and write outer.inner=value to fill an object. With NAME and TOOL, --help shows the tool's arguments.\n\n" +
			"A terminal shows a card. A pipe gets only the payload: the structured content as JSON, or else the text. " +
			"prime saves images and other blocks to files, and names the files on stderr.\n\n" +
			"NAME may also be a URL. prime then uses that server once, and saves nothing.",
		examples: []string{
			"prime mcp call linear list_issues team=Engineering limit=5",
			`prime mcp call db query sql@=report.sql params:='{"year": 2026}'`,
			"prime mcp call db query --args @query.json --output rows.json --timeout 5m",
			"prime mcp call shop order buyer.name=Ada buyer.age=36",
			"prime mcp call --stdio 'npx -y @modelcontextprotocol/server-everything' echo message=hello",
		},
		flags: serverFlags(
			argv.Text("args", "take arguments from `JSON`, from @FILE, or from stdin with -"),
			argv.Text("format", "print the result as `FORMAT`: card, text, content, json or html"),
			outputFlag(),
			&urfave.DurationFlag{Name: "timeout", Usage: "give up on the call after `TIME`, such as 90s or 5m"},
			argv.Switch("unlisted", "call the tool even if the server does not list it"),
		),
		explain: onServer(runDescribe),
		run:     runCall,
	}
}

func runCall(inv *invocation) error {
	tool := inv.args[1]
	format, err := chooseFormat(inv.flags.String("format"), inv.out, inv.flags.IsSet("output"))
	if err != nil {
		return err
	}
	inv.out.json = format == formatJSON
	opts := host.CallOptions{Timeout: inv.flags.Duration("timeout"), Unlisted: inv.flags.Bool("unlisted")}
	given, err := readArguments(inv.ctx, inv.args[2:], inv.flags.String("args"))
	if err != nil {
		return err
	}
	delivery, err := newDelivery(inv, tool)
	if err != nil {
		return err
	}
	server, err := inv.connector.open(inv.args[0])
	if err != nil {
		return err
	}

	schema, err := inputSchema(server, tool, opts.Unlisted)
	if err != nil {
		untyped, _ := given.typed(server.target, tool, params.Schema{}, func(string) {})
		inv.host.For(inv.connector.caller()).LogUnsent(server.id, tool, untyped, err)
		return err
	}
	call := card.Call{Connection: server.id, Tool: tool}
	if call.Arguments, err = given.typed(server.target, tool, schema, inv.notes.warn); err != nil {
		return err
	}
	if err := makeCall(server, &call, opts); err != nil {
		if format == formatHTML && inv.ctx.Err() == nil {
			call.Failure = err.Error()
			return cmp.Or(err, delivery.result(call, format))
		}
		return err
	}

	err = delivery.result(call, format)
	flagged := toolError(server.target, call, opts)
	switch {
	case flagged == nil:
		return err
	case format == formatCard && delivery.file == nil:
		inv.notes.noteAll(flagged.Hint)
		return shown{flagged}
	default:
		return flagged
	}
}

// inputSchema returns a tool's schema. An unlisted tool has none, so its words stay text.
func inputSchema(server *server, name string, unlisted bool) (params.Schema, error) {
	tool, err := request(server, bridge.Describe, bridge.Params{Tool: name, Cached: true})
	if unlisted && (withCode(err, host.CodeNotFound) != nil || withCode(err, host.CodeDiscovery) != nil) {
		// If it is the connection that is unknown, the call will say so.
		return params.Schema{}, nil
	}
	return params.Parse(tool.InputSchema()), err
}

// makeCall makes the call, shows its progress on a terminal, and fills in its result.
func makeCall(server *server, call *card.Call, opts host.CallOptions) error {
	var mu sync.Mutex
	running := *call
	stop := server.status.animate(func(width int, elapsed time.Duration) string {
		mu.Lock()
		defer mu.Unlock()
		running.Elapsed = elapsed
		return card.New(running).Terminal(width, colorWanted())
	})
	defer stop()
	if server.status.tty {
		opts.Progress = func(p host.Progress) {
			mu.Lock()
			defer mu.Unlock()
			running.Progress, running.Total, running.Message = p.Progress, p.Total, p.Message
		}
	}
	start := time.Now()
	result, err := send(server, bridge.Call, bridge.Params{Tool: call.Tool, Arguments: call.Arguments}, opts)
	call.Result, call.Elapsed = []byte(result), time.Since(start)
	if e, ok := errors.AsType[*host.Error](err); ok {
		e.Hint = callHint(e, server.describeHint(call.Tool), opts)
	}
	return err
}

// callHint words the remedies for which this command has a flag or a command of its own.
func callHint(e *host.Error, describe string, opts host.CallOptions) string {
	switch {
	case remedyOf(e) == host.RemedyFixArguments && !opts.Unlisted:
		return describe
	case e.Timeout && e.Code == host.CodeOutcomeUnknown:
		return "The tool may have run. Check its effect before you call it again. If it needs longer, raise --timeout, or callTimeoutMs in its settings."
	default:
		return e.Hint
	}
}

// toolError is the error of a result that the server flagged, or nil.
func toolError(server target, call card.Call, opts host.CallOptions) *host.Error {
	e, ok := errors.AsType[*host.Error](host.Result(call.Result).Err())
	if !ok {
		return nil
	}
	if blamesArguments(e.Message) {
		e.Remedy = &host.Remedy{Kind: host.RemedyFixArguments}
	}
	e.Hint = callHint(e, server.describeHint(call.Tool), opts)
	e.Message = call.Connection + ": " + call.Tool + " failed: " + e.Message
	return e
}

// blamesArguments recognises how servers word a refusal of arguments. A flagged
// result has no code to tell by, and a wrong guess costs only a hint.
func blamesArguments(serverText string) bool {
	text := strings.ToLower(serverText[:min(len(serverText), 500)])
	return slices.ContainsFunc([]string{
		"-32602", "validation error", `validating "arguments"`, "invalid argument", "invalid param", "invalid input",
		"missing argument", "missing parameter", "missing required", "required argument", "required parameter", "required property",
		"unknown argument", "unknown parameter", "unexpected keyword argument",
	}, func(phrase string) bool { return strings.Contains(text, phrase) })
}
