package serve

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// completed adds what a modern client needs in a result, and a legacy server does not send.
func (r *request) completed(result json.RawMessage) json.RawMessage {
	if !r.isModern() {
		return result
	}
	members := rawjson.ParseObject(result).WithDefault("resultType", []byte(`"complete"`))
	cacheable := r.method == methodRead || r.method == methodDiscover || strings.HasSuffix(r.method, "/list")
	if cacheable && !asksForInput(result) {
		// "private" keeps what one user's logins can see out of shared caches.
		members = members.WithDefault("ttlMs", []byte("0")).WithDefault("cacheScope", []byte(`"private"`))
	}
	return members.Bytes()
}

// handshakeResult answers initialize or server/discover.
func (r *request) handshakeResult(info *host.ServerInfo) json.RawMessage {
	var result rawjson.Object
	if r.isModern() {
		meta := rawjson.Object{}.With(mcp.MetaKeyServerInfo, info.ServerInfo)
		result = result.With("supportedVersions", supportedVersions()).With("_meta", meta.Bytes())
	} else {
		version := info.ProtocolVersion
		if version == "" {
			version = r.version
		}
		result = result.With("protocolVersion", plainjson.Quote(version)).With("serverInfo", info.ServerInfo)
	}
	result = result.With("capabilities", info.Capabilities)
	if info.Instructions != "" {
		result = result.With("instructions", plainjson.Quote(info.Instructions))
	}
	return result.Bytes()
}

// listResult is one whole list, on one page.
func listResult(member string, items []json.RawMessage) json.RawMessage {
	return rawjson.Object{}.With(member, arrayOf(items)).Bytes()
}

// toolResult is the end of a tool call as its client needs it, with prime's notices.
func (c *caller) toolResult(r *request, result json.RawMessage, err error) json.RawMessage {
	if err != nil {
		result = failureResult(err)
	}
	members := rawjson.ParseObject(result)
	if isInterim := members.Get("content") == nil && isInterim(r, members); isInterim {
		return result
	}
	fitted, changed := fitToolResult(members, r.version)
	if changed {
		result = fitted.Bytes()
	}
	for _, notice := range c.takeUnsaid() {
		result = withBlock(result, textBlock(notice))
	}
	return result
}

// isInterim reports whether a result only asks for input or names a task.
func isInterim(r *request, result rawjson.Object) bool {
	if r.isModern() {
		kind := rawjson.View(result.Get("resultType")).Str
		return kind != "" && kind != "complete"
	}
	return r.params.Get("task") != nil && result.Get("task") != nil
}

// fitToolResult mends what the official clients of a revision refuse, after the tool
// has run. No data is lost.
func fitToolResult(result rawjson.Object, version string) (_ rawjson.Object, changed bool) {
	structured := rawjson.View(result.Get("structuredContent"))
	content := rawjson.View(result.Get("content"))
	if !content.IsArray() {
		var blocks []json.RawMessage
		for _, data := range []gjson.Result{content, structured} {
			if data.Type == gjson.String {
				blocks = append(blocks, textBlock(data.Str))
			} else if data.Type != gjson.Null {
				blocks = append(blocks, textBlock(data.Raw))
			}
		}
		result, changed = result.With("content", arrayOf(blocks)), true
	} else if version < linksVersion {
		result, changed = result.With("content", []byte(editItems(content, func(block gjson.Result) string { return olderBlock(block, version) }))), true
	}

	switch {
	case version >= modernVersion || !structured.Exists() || structured.IsObject():
		return result, changed
	case structured.Type == gjson.Null:
		return without(result, "structuredContent"), true
	}
	// FastMCP and the Python SDK wrap other values in this way.
	return result.With("structuredContent", rawjson.Object{}.With("result", rawjson.Bytes(structured)).Bytes()), true
}

// The revisions that first have links to resources, and audio.
const (
	linksVersion = "2025-06-18"
	audioVersion = "2025-03-26"
)

// olderBlock writes a block as text if its type came after version.
func olderBlock(block gjson.Result, version string) string {
	kind := block.Get("type").Str
	switch {
	case kind == "resource_link":
		return string(textBlock(block.Raw))
	case kind == "audio" && version < audioVersion:
		return `{"type":"resource","resource":{"uri":"prime:audio","mimeType":` + quote(block.Get("mimeType").Str) + `,"blob":` + quote(block.Get("data").Str) + "}}"
	}
	return block.Raw
}

func textBlock(text string) json.RawMessage {
	return slices.Concat([]byte(`{"type":"text","text":`), plainjson.Quote(text), []byte(`}`))
}

func textResult(text string) json.RawMessage {
	return slices.Concat([]byte(`{"content":[`), textBlock(text), []byte(`]}`))
}

// withDefault adds a member at the end of object, unless it has one of that name.
func withDefault(object json.RawMessage, member, text string) json.RawMessage {
	return rawjson.ParseObject(object).WithDefault(member, []byte(text)).Bytes()
}

func quote(text string) string { return string(plainjson.Quote(text)) }
