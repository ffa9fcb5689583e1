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

func (s *Server) listPrompts(ctx context.Context, p peer) mcp.Result {
	prompts := []json.RawMessage{}
	for _, prompt := range s.offers.fresh(ctx, bridge.Prompts) {
		prompts = append(prompts, offerDefinition(prompt.item, "name", servedName(prompt.connection, promptName(prompt.item))))
	}
	return p.list(listResult{Prompts: prompts})
}

func promptName(prompt json.RawMessage) string { return rawjson.View(prompt).Get("name").Str }

func (s *Server) getPrompt(ctx context.Context, req *mcp.GetPromptRequest) (mcp.Result, error) {
	p, params := peerOf(req), req.Params
	round := round{subject: "prompts/get " + params.Name, state: params.RequestState, responses: params.InputResponses}
	result, err := s.relay(ctx, p, round, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		connection, name, err := s.resolvePrompt(ctx, params.Name)
		if err != nil {
			return nil, err
		}
		if err := s.directory.admit(ctx, connection); err != nil {
			return nil, err
		}
		request := bridge.Params{Connection: connection, Name: name}
		if params.Arguments != nil {
			request.Arguments, _ = plainjson.Marshal(params.Arguments) // Strings always encode.
		}
		return daemon.Do(ctx, s.client, bridge.Prompt, request, &opts)
	})
	if err != nil {
		return nil, protocolError(err)
	}
	return p.result(result), nil
}

func (s *Server) resolvePrompt(ctx context.Context, served string) (connection, name string, err error) {
	if connection, name, ok := splitPlainName(served); ok {
		return connection, name, nil
	}
	return resolveLive(ctx, s.directory, served, bridge.Prompts, promptName)
}
