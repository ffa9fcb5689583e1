package card

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	maxBlocks     = 50
	maxImageBytes = 1 << 20 // of base64, over all of a card's images

	// SVG is absent on purpose: it is a document, not a picture.
	inlineImageTypes wordList = `image/png image/jpeg image/gif image/webp`
)

// A result is the part of a tools/call result that a card can show.
type result struct {
	isError    bool
	structured gjson.Result
	content    []gjson.Result
	moreBlocks int
	unknown    string // the whole result, if it has a shape that we do not know
}

func parseResult(raw gjson.Result) result {
	var res result
	known := false
	raw.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "isError":
			res.isError = value.Type == gjson.True
		case key.Str == "structuredContent" && value.Type != gjson.Null:
			known, res.structured = true, value
		case key.Str == "content" && value.IsArray():
			known = true
			value.ForEach(func(_, item gjson.Result) bool {
				if len(res.content) < maxBlocks {
					res.content = append(res.content, item)
				} else {
					res.moreBlocks++
				}
				return true
			})
		}
		return true
	})
	if !known {
		res.unknown = raw.Raw
	}
	return res
}

// addResult shows what a pipe would get: structured content, or else the text.
// An error's explanation is in its text, so that is always shown.
func (o *output) addResult(res result) {
	o.addText(res.unknown)
	o.moreBlocks = res.moreBlocks
	showText := res.isError || !res.structured.Exists() || wrapsText(res)
	if !showText {
		o.addText(res.structured.Raw)
	}
	for _, item := range res.content {
		if kind := item.Get("type").Str; kind != "text" {
			o.addAttachment(kind, item)
		} else if showText {
			o.addText(item.Get("text").Str)
		}
	}
	if showText && len(o.blocks) == 0 {
		o.addText(res.structured.Raw)
	}
}

// WrapsText reports whether a result's structured content only wraps a copy of its
// text, as {"result": "…"} does. That is how server frameworks return a plain string.
func WrapsText(raw []byte) bool { return wrapsText(parseResult(rawjson.View(raw))) }

func wrapsText(res result) bool {
	fields := rawjson.ParseObject(rawjson.Bytes(res.structured))
	if len(fields) != 1 || res.moreBlocks > 0 {
		return false
	}
	text, hasText := textOf(res.content)
	wrapped := rawjson.View(fields[0].Value)
	if fields[0].Name == "content" && wrapped.IsArray() {
		// Some servers repeat the blocks themselves.
		blocks := wrapped.Array()
		repeated, _ := textOf(blocks)
		return hasText && len(blocks) == len(res.content) && repeated == text
	}
	return hasText && wrapped.Type == gjson.String && wrapped.Str == text
}

func textOf(blocks []gjson.Result) (text string, found bool) {
	var texts []string
	for _, block := range blocks {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		}
	}
	return strings.Join(texts, "\n"), texts != nil
}

func (o *output) addAttachment(kind string, item gjson.Result) {
	if kind == "resource" {
		item = item.Get("resource")
	}
	mimeType := item.Get("mimeType").Str
	data := cmp.Or(item.Get("data").Str, item.Get("blob").Str)
	var size string
	if n := base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(data, "="))) + len(item.Get("text").Str); n > 0 {
		size = formatSize(n)
	}
	b := block{caption: dotted(
		capitalize(cmp.Or(label(strings.ReplaceAll(prefix(kind, maxName), "_", " "), maxName), "unknown block")),
		label(item.Get("name").Str, maxName), label(item.Get("uri").Str, maxMessage), label(mimeType, maxName), size,
	)}
	if inlineImageTypes.has(mimeType) && o.imageBytes+len(data) <= maxImageBytes {
		if image, err := base64.StdEncoding.DecodeString(data); err == nil && len(image) > 0 {
			b.imageURL = "data:" + mimeType + ";base64," + base64.StdEncoding.EncodeToString(image)
			o.imageBytes += len(data)
		}
	}
	o.blocks = append(o.blocks, b)
}
