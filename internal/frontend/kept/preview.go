// Package kept spares a model's context. It keeps a large tool result, gives the
// model a preview in its place, and then whichever parts the model asks for.
package kept

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	// DefaultLimit is the size of the largest result that passes whole.
	DefaultLimit = 48 << 10

	// maxHead bounds the start of the text in a preview.
	maxHead = 4 << 10
	// maxMeta bounds a server's _meta in a preview.
	maxMeta = 1 << 10
	// maxMedia bounds the images and sounds that pass, which a model cannot read in
	// pages. Anthropic's API takes no larger image.
	maxMedia = 5 << 20

	idKey = "prime/resultId"
)

// Shorten returns result itself if it is within limit, or limit is 0. Otherwise it
// keeps the result for client, and returns a preview.
func (s *Store) Shorten(client context.Context, result host.Result, limit int) host.Result {
	if limit == 0 || len(result) <= limit {
		return result
	}
	media, mediaSize := passingMedia(result)
	if len(result)-mediaSize <= limit {
		return result
	}

	room := min(maxHead, max(limit/4, minPage))
	text, structured := result.Text(), rawjson.Text(result.Structured())
	body, bodyName, whole := text, "text", rawjson.Text(result)
	var blocks []string
	switch {
	case len(fitting(text, room)) < len(text):
		if isOnlyText(result) {
			whole = ""
		}
	case len(structured) > len(result)/2:
		body, bodyName = structured, "structuredContent"
	default:
		body, bodyName, whole = whole, "JSON", ""
	}
	id := s.keep(client, body, whole)

	head := fitting(body, room)
	note := fmt.Sprintf("The tool ran, and its result is too large to show. Above are the first %d of the %d bytes of its %s, which is %s.\n",
		len(head), len(body), bodyName, shape(body, room/4))
	if bodyName == "text" {
		note += otherParts(result, len(media), room/4)
	} else if text != "" {
		blocks = append(blocks, textBlock(text))
	}
	note += fmt.Sprintf("Do not call the tool again. Call read_result with resultId %q, and offset %d for the next page, "+
		"find for the lines that hold some text, or path for a part of its JSON.", id, len(head))
	blocks = append(blocks, textBlock(head), textBlock(note))

	preview := resultOf(append(blocks, media...)...)
	if result.IsError() {
		preview = preview.With("isError", []byte("true"))
	}
	var meta rawjson.Object
	if own := rawjson.ParseObject(result).Get("_meta"); len(own) <= min(maxMeta, room/2) {
		meta = rawjson.ParseObject(own)
	}
	return preview.With("_meta", meta.With(idKey, plainjson.Quote(id)).Bytes()).Bytes()
}

// passingMedia returns the images and sounds that reach the model whatever the limit.
func passingMedia(result host.Result) (blocks []string, size int) {
	for _, block := range result.Blocks() {
		kind := rawjson.View(block).Get("type").Str
		if (kind == "image" || kind == "audio") && size+len(block) <= maxMedia {
			blocks, size = append(blocks, rawjson.Text(block)), size+len(block)
		}
	}
	return blocks, size
}

// isOnlyText reports whether a result holds nothing that its preview and its text lack.
func isOnlyText(result host.Result) bool {
	for _, member := range rawjson.ParseObject(result) {
		if member.Name != "content" && member.Name != "isError" && member.Name != "resultType" {
			return false
		}
	}
	blocks := result.Blocks()
	return len(blocks) == 1 && len(rawjson.ParseObject(blocks[0])) == len([...]string{"type", "text"})
}

// otherParts says how to reach what a result has beside its text.
func otherParts(result host.Result, passed, room int) (note string) {
	if structured := rawjson.Text(result.Structured()); structured != "" {
		note = fmt.Sprintf("It also has %d bytes at the path structuredContent, which is %s.\n", len(structured), shape(structured, room))
	}
	blocks := result.Blocks()
	hidden := -passed
	for _, block := range blocks {
		if rawjson.View(block).Get("type").Str != "text" {
			hidden++
		}
	}
	if hidden > 0 {
		note += fmt.Sprintf("Of its %d blocks, at the paths content.0 to content.%d, it leaves out %d that are not text.\n", len(blocks), len(blocks)-1, hidden)
	}
	return note
}

// fitting returns the longest start of text that takes at most room bytes in a
// JSON string. It ends between characters.
func fitting(text string, room int) string {
	for i, r := range text {
		switch {
		case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
			room -= len(`\n`)
		case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError:
			room -= len(`\u0000`)
		default:
			room -= utf8.RuneLen(r)
		}
		if room < 0 {
			return text[:i]
		}
	}
	return text
}

func textBlock(text string) string {
	return `{"type":"text","text":` + string(plainjson.Quote(text)) + `}`
}

func resultOf(blocks ...string) rawjson.Object {
	return rawjson.Object{rawjson.NewMember("content", []byte("["+strings.Join(blocks, ",")+"]"))}
}
