package serve

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// complete asks the server of a prompt or a template for an argument's values.
func (c *caller) complete(ctx context.Context, r *request) (json.RawMessage, error) {
	result, err := c.relay(ctx, r, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		ref, member, open := r.param("ref"), "uri", c.openResource
		if ref.Get("type").Str == "ref/prompt" {
			member, open = "name", c.openPrompt
		}
		connection, own, err := open(ctx, ref.Get(member).Str)
		if err != nil {
			return nil, err
		}
		return c.request(ctx, opts, connection, r.method, "ref", rawjson.ParseObject(rawjson.Bytes(ref)).With(member, plainjson.Quote(own)).Bytes())
	})
	// prime has declared completions for all its servers.
	if err != nil && hostError(err).RPCCode == jsonrpc.CodeMethodNotFound {
		return []byte(`{"completion":{"values":[]}}`), nil
	}
	return result, err
}
