package serve

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

func (c *caller) listPrompts(ctx context.Context, p peer) mcp.Result {
	prompts := []json.RawMessage{}
	for _, prompt := range c.offers.fresh(ctx, bridge.Prompts) {
		prompts = append(prompts, offerDefinition(prompt.item, "name", servedName(prompt.connection, promptName(prompt.item))))
	}
	return p.list(listResult{Prompts: prompts})
}

func promptName(prompt json.RawMessage) string { return rawjson.View(prompt).Get("name").Str }

func (c *caller) getPrompt(ctx context.Context, req *mcp.GetPromptRequest) (mcp.Result, error) {
	p, params := peerOf(req), req.Params
	round := round{subject: "prompts/get " + params.Name, state: params.RequestState, responses: params.InputResponses}
	result, err := c.relay(ctx, p, round, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		connection, name, err := c.resolvePrompt(ctx, params.Name)
		if err != nil {
			return nil, err
		}
		if err := c.directory.admit(ctx, connection); err != nil {
			return nil, err
		}
		request := bridge.Params{Connection: connection, Name: name}
		if params.Arguments != nil {
			request.Arguments, _ = plainjson.Marshal(params.Arguments) // Strings always encode.
		}
		return daemon.Do(ctx, c.client, bridge.Prompt, request, &opts)
	})
	if err != nil {
		return nil, protocolError(err)
	}
	return p.result(result), nil
}

func (c *caller) resolvePrompt(ctx context.Context, served string) (connection, name string, err error) {
	if connection, name, ok := splitPlainName(served); ok {
		return connection, name, nil
	}
	return resolveLive(ctx, c.directory, served, bridge.Prompts, promptName)
}
