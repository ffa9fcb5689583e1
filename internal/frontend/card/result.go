package card

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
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

// wrapsText recognizes {"result": "…"} around a copy of the only text block,
// which is how server frameworks return a plain string.
func wrapsText(res result) bool {
	if len(res.content) != 1 || !res.structured.IsObject() {
		return false
	}
	var fields []gjson.Result
	res.structured.ForEach(func(_, value gjson.Result) bool {
		fields = append(fields, value)
		return len(fields) < 2
	})
	return len(fields) == 1 && fields[0].Str != "" && fields[0].Str == res.content[0].Get("text").Str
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
