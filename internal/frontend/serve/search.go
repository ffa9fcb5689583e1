package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const (
	defaultMatches = 5
	maxMatches     = 50
	// maxNamed is how many connections a message names before it counts the rest.
	maxNamed = 50
	// maxSummaryWidth bounds a first sentence, and maxSignatureWidth a signature.
	maxSummaryWidth, maxSignatureWidth = 200, 2000
)

const (
	toolProperties = `"connection":{"type":"string"},"tool":{"type":"string"}`
	callSchema     = `{"type":"object","properties":{` + toolProperties + `,
		"arguments":{"type":"object","additionalProperties":true,"description":"The tool's own arguments"}},
		"required":["connection","tool"]}`

	searchTools = `{"name":"search_tools",
		"description":"Find tools in the user's connected services. Say what you want to do in a few keywords. Returns the best matches, each with its connection, signature and summary. Give a connection and no query to list all of its tools.",
		"inputSchema":{"type":"object","properties":{
			"query":{"type":"string"},
			"connection":{"type":"string","description":"Search only this connection"},
			"limit":{"type":"integer","description":"How many matches: 5 by default, at most 50"}}},
		"annotations":{"readOnlyHint":true}}`
	describeTool = `{"name":"describe_tool",
		"description":"Get a tool's whole definition, with its input schema, and its server's instructions. Use it when the signature is not enough.",
		"inputSchema":{"type":"object","properties":{` + toolProperties + `},"required":["connection","tool"]},
		"annotations":{"readOnlyHint":true}}`
	callTool = `{"name":"call_tool",
		"description":"Call a tool that search_tools found, and return its result. The tool may change things. For a read-only tool, prefer call_read_only_tool.",
		"inputSchema":` + callSchema + `}`
	callReadOnlyTool = `{"name":"call_read_only_tool",
		"description":"Call a tool that search_tools marked read-only, and return its result. Refuses any other tool.",
		"inputSchema":` + callSchema + `,
		"annotations":{"readOnlyHint":true}}`
	readResultTool = `{"name":"read_result",
		"description":"Read a result that was too large to show, without calling its tool again. Returns a page of it, the lines that hold some text, or a part of its JSON.",
		"inputSchema":{"type":"object","properties":{
			"resultId":{"type":"string"},
			"offset":{"type":"integer","description":"The byte to start at: 0 by default"},
			"find":{"type":"string","description":"Return only the lines that hold this text"},
			"path":{"type":"string","description":"Read only this part of the JSON, such as items.0.name"}},
			"required":["resultId"]},
		"annotations":{"readOnlyHint":true}}`
)

func searchToolDefinitions() []json.RawMessage {
	return []json.RawMessage{[]byte(searchTools), []byte(describeTool), []byte(callTool), []byte(callReadOnlyTool), []byte(readResultTool)}
}

func searchInstructions(current *snapshot) string {
	return "Find a tool with search_tools, then call it with call_read_only_tool or call_tool. " +
		"describe_tool also gives its server's instructions. " + connectionList(current)
}

func connectionList(current *snapshot) string {
	ids := slices.Clone(current.missing)
	for _, listing := range current.listings {
		ids = append(ids, listing.Connection)
	}
	if len(ids) == 0 {
		return `There are no usable connections. The user can see why with "` + program.Command("list") + `".`
	}
	slices.Sort(ids)
	if rest := len(ids) - maxNamed; rest > 0 {
		ids = append(ids[:maxNamed], fmt.Sprintf("and %d more", rest))
	}
	return "The connections are: " + strings.Join(ids, ", ") + "."
}

// searchArguments are the arguments of the tools that find, describe and call.
type searchArguments struct {
	query, connection, tool string
	limit                   int
	arguments               json.RawMessage
}

func (c *caller) callSearchTool(ctx context.Context, opts host.CallOptions, name string, raw json.RawMessage) (json.RawMessage, error) {
	definitions := searchToolDefinitions()
	index := slices.IndexFunc(definitions, func(d json.RawMessage) bool { return host.Tool(d).Name() == name })
	if index < 0 {
		return nil, advised{refusef(host.CodeNotFound, "there is no tool %q here", name), searchInstructions(c.directory.recent())}
	}
	definition := host.Tool(definitions[index])

	given := rawjson.View(raw)
	args := searchArguments{
		query:      strings.TrimSpace(given.Get("query").Str),
		connection: given.Get("connection").Str,
		tool:       given.Get("tool").Str,
		limit:      int(given.Get("limit").Int()),
	}
	if inner := given.Get("arguments"); inner.IsObject() {
		args.arguments = rawjson.Bytes(inner)
	}
	if mistake := ownMistake(definition, raw); mistake != "" {
		err := advised{refusef(host.CodeUsage, "%s: %s", name, mistake), c.usage(definition, args)}
		if isCall(definition) && args.connection != "" && args.tool != "" {
			c.logUnsent(args, err)
		}
		return nil, err
	}

	switch name {
	case "search_tools":
		return c.shortened(c.search(ctx, args))
	case "describe_tool":
		return c.shortened(c.describeTool(ctx, args))
	case "read_result":
		return c.readResult(given)
	case "call_read_only_tool":
		opts.ReadOnly = true
	}
	return c.checkedCall(ctx, opts, args)
}

func (c *caller) search(ctx context.Context, args searchArguments) (json.RawMessage, error) {
	if args.query == "" {
		return c.listConnection(ctx, args)
	}
	current := c.directory.settled(ctx)
	if current.err != nil {
		return nil, unsent{current.err}
	}
	if args.connection != "" {
		listing, err := c.listing(ctx, args.connection)
		if err != nil {
			return nil, err
		}
		current = &snapshot{listings: []*host.Listing{listing}}
	}
	limit := min(args.limit, maxMatches)
	if limit <= 0 {
		limit = defaultMatches
	}

	var lines []string
	for _, match := range host.SearchListings(args.query, current.listings, limit) {
		lines = append(lines, c.matchLine(match.Connection, current.tool(match.Connection, match.Name)))
	}
	switch {
	case len(lines) > 0:
	case args.connection != "":
		lines = append(lines, fmt.Sprintf("No tool of %s matches. To list all of its tools, call search_tools with that connection and no query.", args.connection))
	default:
		lines = append(lines, "No tool matches. Try other words, or give a connection and no query to list its tools. "+connectionList(current))
	}
	if args.connection == "" {
		lines = append(lines, c.unsearched(current)...)
	}
	return textResult(strings.Join(lines, "\n")), nil
}

// listConnection answers a search that has no query.
func (c *caller) listConnection(ctx context.Context, args searchArguments) (json.RawMessage, error) {
	if args.connection == "" {
		return nil, advised{refusef(host.CodeUsage, `search_tools needs a "query", or a "connection" to list`), connectionList(c.directory.recent())}
	}
	listing, err := c.listing(ctx, args.connection)
	if err != nil {
		return nil, err
	}
	tools := listing.Tools
	if len(tools) == 0 {
		return textResult(args.connection + " offers no tools."), nil
	}
	if args.limit > 0 {
		tools = tools[:min(args.limit, len(tools))]
	}
	var lines []string
	for _, tool := range tools {
		lines = append(lines, c.matchLine(args.connection, tool))
	}
	if rest := len(listing.Tools) - len(tools); rest > 0 {
		lines = append(lines, fmt.Sprintf("It has %d more. Leave out the limit to list them all.", rest))
	}
	return textResult(strings.Join(lines, "\n")), nil
}

// matchLine gives a tool exactly one line, whatever its server wrote.
func (c *caller) matchLine(connection string, tool host.Tool) string {
	line := fmt.Sprintf("connection: %s, tool: %s", connection, signature(tool))
	if c.host.IsReadOnly(connection, tool) {
		line += " [read-only]"
	}
	if summary := termtext.Clip(termtext.FirstSentence(tool.Description()), maxSummaryWidth); summary != "" {
		line += " - " + summary
	}
	return line
}

func signature(tool host.Tool) string {
	return params.Name(tool.Name()) + termtext.Clip(termtext.Line(tool.Signature()), maxSignatureWidth)
}

// unsearched names the connections that a search left out, so that a model does
// not conclude that a tool does not exist.
func (c *caller) unsearched(current *snapshot) []string {
	connections, _ := c.host.Connections() // The snapshot has any error.
	var ids []string
	for _, row := range connections {
		if c.directory.serves(row.ID) && row.Status != host.StatusDisabled && current.listing(row.ID) == nil {
			ids = append(ids, row.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return []string{"Not searched: " + strings.Join(ids[:min(len(ids), maxNamed)], ", ") + ". Search one of them by its connection to try it now."}
}

// listing returns one connection's tools, from its server if none are stored.
func (c *caller) listing(ctx context.Context, id string) (*host.Listing, error) {
	if listing := c.directory.current().listing(id); listing != nil {
		return listing, nil
	}
	return c.liveListing(ctx, id)
}

func (c *caller) liveListing(ctx context.Context, id string) (*host.Listing, error) {
	if err := c.admitNamed(ctx, id); err != nil {
		return nil, err
	}
	info, err := c.directory.handshake(ctx, id)
	if err != nil {
		return nil, err
	}
	tools, err := daemon.Do(ctx, c.client, bridge.Tools, bridge.Params{Connection: id}, nil)
	if err != nil {
		return nil, unsent{err}
	}
	return c.directory.allowed(&host.Listing{Connection: id, Tools: tools, Info: info}), nil
}

// admitNamed admits a connection that a model named, and lists the real ones if it is unknown.
func (c *caller) admitNamed(ctx context.Context, id string) error {
	err := c.directory.admit(ctx, id)
	if err != nil && hostError(err).Code == host.CodeNotFound {
		return advised{err, connectionList(c.directory.recent())}
	}
	return err
}

func (c *caller) describeTool(ctx context.Context, args searchArguments) (json.RawMessage, error) {
	listing := c.directory.current().listing(args.connection)
	if findTool(listing, args.tool) == nil {
		var err error
		if listing, err = c.liveListing(ctx, args.connection); err != nil {
			return nil, err
		}
	}
	tool := findTool(listing, args.tool)
	if tool == nil {
		return nil, advised{refusef(host.CodeNotFound, "%s offers no tool %q", args.connection, args.tool), c.similarTools(listing, args.tool)}
	}

	description := struct {
		Connection   string    `json:"connection"`
		Tool         host.Tool `json:"tool"`
		Instructions string    `json:"instructions,omitempty"`
	}{Connection: args.connection, Tool: tool}
	if listing.Info != nil {
		description.Instructions = listing.Info.Instructions
	}
	text, err := plainjson.Marshal(description)
	return textResult(string(text)), err
}
