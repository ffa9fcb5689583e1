package cli

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"mime"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A block is a decoded content block, or one part of a resource.
type block struct {
	kind, mimeType string
	raw            string
	// data is the content. For a block with no content that we know, it is raw.
	data            []byte
	decoded, binary bool
	// link is the URI of a resource link, with its name.
	link string
}

func isText(raw json.RawMessage) bool {
	fields := rawjson.View(raw)
	return fields.Get("type").Str == "text" && fields.Get("text").Type == gjson.String
}

// attachments decodes the blocks that are not plain text.
func attachments(raws []json.RawMessage) []block {
	var blocks []block
	for _, raw := range raws {
		if !isText(raw) {
			blocks = append(blocks, parseBlock(rawjson.View(raw)))
		}
	}
	return blocks
}

func parseBlock(fields gjson.Result) block {
	b := jsonBlock(cmp.Or(fields.Get("type").Str, "block"), fields.Raw)
	switch b.kind {
	case "resource":
		return parseResource(fields.Get("resource"))
	case "resource_link":
		b.link = fields.Get("uri").Str
		if name := cmp.Or(fields.Get("title").Str, fields.Get("name").Str); name != "" && b.link != "" {
			b.link += " (" + name + ")"
		}
	case "image", "audio":
		b.decodeBase64(fields.Get("data"), fields.Get("mimeType").Str)
	}
	return b
}

func jsonBlock(kind, raw string) block {
	return block{kind: kind, mimeType: "application/json", raw: raw, data: []byte(raw)}
}

// resourceParts decodes a resources/read result.
func resourceParts(result json.RawMessage) []block {
	var parts []block
	for _, fields := range rawjson.View(result).Get("contents").Array() {
		parts = append(parts, parseResource(fields))
	}
	return parts
}

func parseResource(fields gjson.Result) block {
	mimeType := fields.Get("mimeType").Str
	if text := fields.Get("text"); text.Type == gjson.String {
		return block{kind: "resource", mimeType: cmp.Or(mimeType, "text/plain"), raw: fields.Raw, data: []byte(text.Str), decoded: true}
	}
	b := jsonBlock("resource", fields.Raw)
	b.decodeBase64(fields.Get("blob"), mimeType)
	return b
}

// decodeBase64 makes value the block's content, if it is base64.
func (b *block) decodeBase64(value gjson.Result, mimeType string) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value.Str, "=\r\n"))
	if err == nil && value.Type == gjson.String {
		b.data, b.mimeType, b.decoded, b.binary = data, mimeType, true, true
	}
}

// suits reports whether the block's type is the one that a file's name suggests.
func (b block) suits(path string) bool {
	wanted := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !b.decoded || wanted == "" {
		return false
	}
	_, subtype := splitType(b.mimeType)
	return wanted == subtype || wanted == extension(b.mimeType) || subtype != "" && subtype == subtypeOf(path)
}

func (b block) family() string {
	family, _ := splitType(b.mimeType)
	return cmp.Or(family, b.kind)
}

func subtypeOf(path string) string {
	_, subtype := splitType(mime.TypeByExtension(filepath.Ext(path)))
	return subtype
}

// mediaFamily returns "image" or "audio" if a file's name suggests one, and else "".
func mediaFamily(path string) string {
	family, _ := splitType(mime.TypeByExtension(filepath.Ext(path)))
	if family == "image" || family == "audio" {
		return family
	}
	return ""
}

func splitType(mimeType string) (family, subtype string) {
	mimeType, _, _ = strings.Cut(strings.ToLower(mimeType), ";")
	family, subtype, _ = strings.Cut(strings.TrimSpace(mimeType), "/")
	return family, strings.TrimPrefix(subtype, "x-")
}

// extension picks from a fixed list, so that a server cannot name a file as a program.
func extension(mimeType string) string {
	family, subtype := splitType(mimeType)
	switch subtype {
	case "png", "gif", "webp", "avif", "wav", "ogg", "flac", "mp3", "mp4", "webm", "json", "pdf", "csv", "zip":
		return subtype
	case "jpeg":
		return "jpg"
	case "svg+xml":
		return "svg"
	case "markdown":
		return "md"
	}
	switch {
	case family == "audio" && subtype == "mpeg":
		return "mp3"
	case family == "text":
		return "txt"
	}
	return "bin"
}
