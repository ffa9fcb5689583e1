package host

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A Result is a tool's result, as its server sent it. It must not be modified.
// If the server flagged it as an error, known secrets have been redacted.
type Result json.RawMessage

// MarshalJSON returns r itself.
func (r Result) MarshalJSON() ([]byte, error) { return json.RawMessage(r).MarshalJSON() }

// UnmarshalJSON keeps a copy of data.
func (r *Result) UnmarshalJSON(data []byte) error { return (*json.RawMessage)(r).UnmarshalJSON(data) }

// IsError reports whether the server flagged the result as an error.
func (r Result) IsError() bool { return conn.IsError(r) }

// Structured returns the structured content, or nil. An empty object counts.
func (r Result) Structured() json.RawMessage { return member(r, "structuredContent") }

// Blocks returns the content blocks in order, whatever their types.
func (r Result) Blocks() []json.RawMessage {
	content := member(r, "content")
	if !rawjson.View(content).IsArray() {
		return nil
	}
	var blocks []json.RawMessage
	for _, block := range rawjson.View(content).ForEach {
		end := block.Index + len(block.Raw)
		blocks = append(blocks, content[block.Index:end:end])
	}
	return blocks
}

// Text returns the text blocks, joined by newlines.
func (r Result) Text() string {
	var texts []string
	for _, block := range r.Blocks() {
		if rawjson.View(block).Get("type").Str != "text" {
			continue
		}
		if text := rawjson.View(block).Get("text"); text.Type == gjson.String {
			texts = append(texts, text.Str)
		}
	}
	return strings.Join(texts, "\n")
}

// Err returns an [*Error] with [CodeTool] if the server flagged the result, and else nil.
func (r Result) Err() error {
	if !r.IsError() {
		return nil
	}
	return &Error{Code: CodeTool, Message: termtext.Clean(cmp.Or(r.Text(), string(r.Structured()), "the tool reported an error"))}
}

// member returns a member of a JSON object without copying it, or nil if it is absent or null.
func member(object []byte, name string) json.RawMessage {
	value := rawjson.View(object).Get(name)
	if value.Type == gjson.Null {
		return nil
	}
	return rawjson.Bytes(value)
}
