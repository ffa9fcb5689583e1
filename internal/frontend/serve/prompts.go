package serve

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func (c *caller) listPrompts(ctx context.Context) json.RawMessage {
	var prompts []json.RawMessage
	for _, prompt := range c.freshOffers(ctx, bridge.Prompts) {
		prompts = append(prompts, offerDefinition(prompt.item, "name", servedName(prompt.connection, promptName(prompt.item))))
	}
	return listResult(promptList, prompts)
}

func promptName(prompt json.RawMessage) string { return rawjson.View(prompt).Get("name").Str }

func (c *caller) getPrompt(ctx context.Context, r *request) (json.RawMessage, error) {
	return c.relay(ctx, r, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		connection, name, err := c.openPrompt(ctx, r.param("name").Str)
		if err != nil {
			return nil, err
		}
		result, err := c.request(ctx, opts, connection, r.method, "name", plainjson.Quote(name))
		c.links.note(connection, result, "messages.#.content")
		return result, err
	})
}

// openPrompt finds the connection and prompt behind a served name, and admits the connection.
func (c *caller) openPrompt(ctx context.Context, served string) (connection, name string, err error) {
	if connection, name, ok := splitPlainName(served); ok {
		return connection, name, c.directory.admit(ctx, connection)
	}
	return resolveLive(ctx, c.directory, served, bridge.Prompts, promptName)
}
