package serve

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host"
)

// serveAll answers for all the served connections, as one server.
func (c *caller) serveAll(ctx context.Context, r *request) (json.RawMessage, error) {
	switch r.method {
	case methodInitialize, methodDiscover:
		return c.welcome(ctx, r), nil
	case methodSetLevel:
		return c.setLevel(r)
	case methodListTools:
		return c.listTools(ctx, r), nil
	case methodCallTool:
		return c.callTool(ctx, r)
	case "prompts/list":
		return c.listPrompts(ctx), nil
	case methodGetPrompt:
		return c.getPrompt(ctx, r)
	case "resources/list":
		return c.listResources(ctx), nil
	case "resources/templates/list":
		return c.listTemplates(ctx), nil
	case methodRead:
		return c.readResource(ctx, r)
	case methodSubscribe:
		return c.subscribe(ctx, r)
	case methodUnsubscribe:
		return c.unsubscribe(r)
	case methodListen:
		return c.serveListen(ctx, r)
	case "completion/complete":
		return c.complete(ctx, r)
	}
	return nil, r.unknownMethod()
}

// ownInfo is what prime says of itself.
func (c *caller) ownInfo() *host.ServerInfo {
	return &host.ServerInfo{
		ServerInfo: []byte(`{"name":"` + serverName + `","version":"` + host.Version + `"}`),
		Capabilities: []byte(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},` +
			`"completions":{},"logging":{},"experimental":` + c.directory.identity.capability() + "}"),
	}
}

// welcome answers a handshake, with the servers' instructions.
func (c *caller) welcome(ctx context.Context, r *request) json.RawMessage {
	var current *snapshot
	switch {
	case c.info.Get("name").Str == serverName:
		// This may be another prime that is finding out whether we are itself.
		// If we started servers now, each of us would start the next.
		current = c.directory.current()
	case c.opts.Search:
		current = c.directory.discover()
	default:
		current = c.directory.settled(ctx)
	}

	info := c.ownInfo()
	if c.opts.Search {
		info.Instructions = searchInstructions(current)
	} else {
		info.Instructions = serverInstructions(current)
	}
	return r.handshakeResult(info)
}
