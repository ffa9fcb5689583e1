package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// With --search a model has never been shown the schema of the tool that it calls.
// Whatever it gets wrong, the reply says what would be right.

// checkedCall calls a tool, and adds its signature if the arguments were at fault.
func (c *caller) checkedCall(ctx context.Context, opts host.CallOptions, args searchArguments) (json.RawMessage, error) {
	err := c.admitNamed(ctx, args.connection)
	if err == nil {
		err = c.checkRequired(ctx, opts, args)
	}
	if err != nil {
		c.logUnsent(args, err)
		return nil, err
	}
	result, err := c.shortened(c.call(ctx, opts, args.connection, args.tool, args.arguments))
	if err == nil && !host.Result(result).IsError() {
		return result, nil
	}

	listing := c.directory.current().listing(args.connection)
	tool := findTool(listing, args.tool)
	if err == nil {
		if tool != nil && strays(tool, args.arguments) {
			result = withBlock(result, textBlock(signatureAdvice(tool)))
		}
		return result, nil
	}
	switch e := hostError(err); {
	case e.Code == host.CodeNotFound && listing != nil:
		// The host's message may suggest a tool that --read-only hides.
		return nil, advised{refusef(e.Code, "%s offers no tool %q", args.connection, args.tool), c.similarTools(listing, args.tool)}
	case e.Code == host.CodeExcluded && tool != nil && opts.ReadOnly && !c.host.IsReadOnly(args.connection, tool):
		return nil, advised{err, "This tool is not read-only. Call it with call_tool."}
	case e.RPCCode == jsonrpc.CodeInvalidParams && tool != nil:
		return nil, advised{err, signatureAdvice(tool)}
	}
	return nil, err
}

// logUnsent logs a call that was refused here, and so never came to the host.
func (c *caller) logUnsent(args searchArguments, cause error) {
	c.host.LogUnsent(args.connection, args.tool, args.arguments, hostError(cause))
}

// checkRequired refuses a call that lacks a required argument. A stored listing
// may be outdated, so only the server's live one can refuse.
func (c *caller) checkRequired(ctx context.Context, opts host.CallOptions, args searchArguments) error {
	stored := c.directory.recent().tool(args.connection, args.tool)
	if stored != nil && len(missingArguments(stored, args.arguments)) == 0 {
		return nil
	}
	tool, err := daemon.Do(ctx, c.client, bridge.Describe, bridge.Params{Connection: args.connection, Tool: args.tool}, nil)
	if err != nil {
		if code := hostError(err).Code; code == host.CodeNotFound || code == host.CodeExcluded {
			return nil // The call fails likewise, without being sent.
		}
		return unsent{err}
	}
	if (opts.ReadOnly || c.opts.ReadOnly) && !c.host.IsReadOnly(args.connection, tool) {
		return nil // Likewise, and the signature is not this caller's to see.
	}
	if missing := missingArguments(tool, args.arguments); len(missing) > 0 {
		for i, name := range missing {
			missing[i] = params.Name(name)
		}
		return advised{refusef(host.CodeUsage, "%s needs %s", params.Name(args.tool), strings.Join(missing, ", ")), signatureAdvice(tool)}
	}
	return nil
}

func missingArguments(tool host.Tool, arguments json.RawMessage) []string {
	var given params.Object
	for name, value := range rawjson.View(arguments).ForEach {
		given.Set(name.Str, rawjson.Bytes(value))
	}
	return given.Missing(params.Parse(tool.InputSchema()))
}

// strays reports whether an argument is unknown to the tool's schema, or of a kind that it rules out.
func strays(tool host.Tool, arguments json.RawMessage) bool {
	schema := params.Parse(tool.InputSchema())
	for name, value := range rawjson.View(arguments).ForEach {
		member, declared := schema.Property(name.Str)
		if (declared && !fits(member, value)) || (!declared && len(schema.Properties()) > 0) {
			return true
		}
	}
	return false
}

func fits(schema params.Schema, value gjson.Result) bool {
	choices := schema.Choices()
	if len(choices) == 0 && len(schema.Types()) == 0 {
		return true
	}
	if slices.ContainsFunc(choices, func(c params.Choice) bool { return c.Value.Type == value.Type && c.Value.String() == value.String() }) {
		return true
	}
	return slices.ContainsFunc(schema.Types(), func(jsonType string) bool { return hasType(value, jsonType) })
}

func hasType(value gjson.Result, jsonType string) bool {
	switch jsonType {
	case "string":
		return value.Type == gjson.String
	case "number":
		return value.Type == gjson.Number
	case "integer":
		return value.Type == gjson.Number && !strings.Contains(value.Raw, ".")
	case "boolean":
		return value.IsBool()
	case "array":
		return value.IsArray()
	case "object":
		return value.IsObject()
	}
	return value.Type == gjson.Null
}

// ownMistake says what is wrong with the arguments of one of our own tools, if
// anything. It is strict, or a misplaced argument would be dropped in silence.
func ownMistake(definition host.Tool, arguments json.RawMessage) string {
	given := rawjson.View(arguments)
	if given.Exists() && !given.IsObject() {
		return "the arguments must be a JSON object"
	}
	schema := params.Parse(definition.InputSchema())
	seen := map[string]bool{}
	for name, value := range given.ForEach {
		member, declared := schema.Property(name.Str)
		switch {
		case !declared:
			return fmt.Sprintf("there is no argument %q", name.Str)
		case seen[name.Str]:
			return fmt.Sprintf("%q is given twice", name.Str)
		case value.Type != gjson.Null && !fits(member, value):
			return fmt.Sprintf("%q must be of type %s", name.Str, member.TypeName())
		}
		seen[name.Str] = true
	}
	for _, property := range schema.Properties() {
		if property.Required && given.Get(property.Name).Str == "" {
			return fmt.Sprintf("%q is missing", property.Name)
		}
	}
	return ""
}

// usage gives the signature of one of our own tools, and of the tool that its arguments name.
func (c *caller) usage(definition host.Tool, args searchArguments) string {
	usage := "Usage: " + definition.Name() + definition.Signature()
	if !isCall(definition) {
		return usage
	}
	usage += `. The tool's own arguments go inside "arguments", as an object.`
	if tool := c.directory.current().tool(args.connection, args.tool); tool != nil {
		usage += "\n" + signatureAdvice(tool)
	}
	return usage
}

// isCall reports whether one of search mode's own tools calls another.
func isCall(definition host.Tool) bool { return strings.HasPrefix(definition.Name(), "call_") }

func signatureAdvice(tool host.Tool) string {
	return "The signature is " + signature(tool) + ". describe_tool gives the whole schema."
}

// similarTools suggests what a model may have meant by a name that a connection lacks.
func (c *caller) similarTools(listing *host.Listing, name string) string {
	names := make([]string, len(listing.Tools))
	for i, tool := range listing.Tools {
		names[i] = tool.Name()
	}
	if near := rank.Nearest(name, names); near != "" {
		return "Did you mean this? " + c.matchLine(listing.Connection, findTool(listing, near))
	}
	return "Find the tool with search_tools."
}

// withBlock appends a block to a result's content.
func withBlock(result, block json.RawMessage) json.RawMessage {
	var blocks []string
	for _, existing := range append(host.Result(result).Blocks(), block) {
		blocks = append(blocks, string(existing))
	}
	content := "[" + strings.Join(blocks, ",") + "]"
	return rawjson.ParseObject(result).With("content", []byte(content)).Bytes()
}
