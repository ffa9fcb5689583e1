package secret

import (
	"bytes"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// findInJSON returns the spans of raw that spell a secret inside a string.
// No span splits an escape.
func (m *matcher) findInJSON(raw []byte) []span {
	var spans []span
	var decoded []byte
	for end := 0; ; {
		skip := bytes.IndexByte(raw[end:], '"')
		if skip < 0 {
			return spans
		}
		quote := end + skip
		end = quote + rawjson.StringLen(rawjson.Text(raw[quote:]))
		content := bytes.TrimSuffix(raw[quote+1:end], []byte(`"`))

		var found []span
		if bytes.IndexByte(content, '\\') < 0 {
			found = m.find(content)
		} else {
			decoded = unescape(decoded[:0], content)
			found = locate(m.find(decoded), content)
		}
		for _, s := range found {
			spans = append(spans, span{quote + 1 + s.start, quote + 1 + s.end})
		}
	}
}

func unescape(out, content []byte) []byte {
	for {
		i := bytes.IndexByte(content, '\\')
		if i < 0 {
			return append(out, content...)
		}
		r, size := rawjson.DecodeEscape(rawjson.Text(content[i:]))
		out = utf8.AppendRune(append(out, content[:i]...), r)
		content = content[i+size:]
	}
}

// locate turns spans of the unescaped content into spans of content.
func locate(spans []span, content []byte) []span {
	var inContent, inDecoded int
	advance := func(to int) int {
		for inDecoded < to {
			written, meant := 1, 1
			if content[inContent] == '\\' {
				r, size := rawjson.DecodeEscape(rawjson.Text(content[inContent:]))
				written, meant = size, len(string(r))
			}
			inContent += written
			inDecoded += meant
		}
		return inContent
	}
	for i, s := range spans {
		spans[i] = span{advance(s.start), advance(s.end)}
	}
	return spans
}
