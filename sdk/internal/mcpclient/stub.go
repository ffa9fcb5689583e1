package mcpclient

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

// keep gives c the server's reply to method, and returns what go-sdk is to see
// of it. c is nil for go-sdk's own requests.
func (s *session) keep(c *call, method string, reply *jsonrpc.Response) *jsonrpc.Response {
	if rpc, ok := reply.Error.(*jsonrpc.Error); ok && c != nil { //nolint:errorlint // Only a bare one is the server's.
		c.open.Store(false)
		// go-sdk takes some codes for its own failures, so it sees only the one it acts on.
		if rpc.Code != mcp.CodeHeaderMismatch {
			return &jsonrpc.Response{ID: reply.ID, Error: rpcError(rpc)}
		}
	}
	if reply.Error != nil || c == nil && method != "tools/list" {
		return reply
	}
	if !bytes.HasPrefix(reply.Result, []byte("{")) {
		return &jsonrpc.Response{ID: reply.ID, Error: pb.Errorf(pb.Error_UNAVAILABLE, "the server's result is not a JSON object")}
	}

	stub, names := json.RawMessage("{}"), []string(nil)
	if method == "tools/list" && s.mirrorsParams {
		stub, names = annotatedTools(reply.Result)
	}
	if c != nil {
		c.result, c.stubbedTools = reply.Result, names
		c.open.Store(false)
	}
	return &jsonrpc.Response{ID: reply.ID, Result: stub}
}

// annotatedTools cuts a page of tools down to the schemas that go-sdk needs to
// copy arguments into headers. With no ttlMs, it never answers from its cache.
func annotatedTools(page []byte) (stub json.RawMessage, names []string) {
	type tool struct {
		Name        string          `json:"name"`
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	view := rawjson.View(page)
	kept := struct {
		Tools      []tool `json:"tools"`
		NextCursor string `json:"nextCursor,omitempty"`
	}{NextCursor: view.Get("nextCursor").Str}
	for _, t := range view.Get("tools").Array() {
		if schema := t.Get("inputSchema"); strings.Contains(schema.Raw, "x-mcp-header") {
			name := pb.ValidText(t.Get("name").Str)
			kept.Tools = append(kept.Tools, tool{name, rawjson.Bytes(schema)})
			names = append(names, name)
		}
	}
	stub, _ = json.Marshal(kept) // The page was valid JSON.
	return stub, names
}
