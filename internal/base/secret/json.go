package secret

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// findInJSON returns the spans of raw that spell a secret inside a string.
// No span splits an escape.
func (m *matcher) findInJSON(raw []byte) []span {
	var spans []span
	var decoded []byte
	for end := -1; end < len(raw); {
		quote := bytes.IndexByte(raw[end+1:], '"')
		if quote < 0 {
			break
		}
		start := end + 1 + quote + 1
		end = closingQuote(raw, start)
		literal := raw[start:end]

		var found []span
		if bytes.IndexByte(literal, '\\') < 0 {
			found = m.find(literal)
		} else {
			decoded = unescape(decoded[:0], literal)
			found = locate(m.find(decoded), literal)
		}
		for _, s := range found {
			spans = append(spans, span{start + s.start, start + s.end})
		}
	}
	return spans
}

// closingQuote returns the end of the string whose content begins at start.
func closingQuote(raw []byte, start int) int {
	for end := start; ; end++ {
		skip := bytes.IndexByte(raw[end:], '"')
		if skip < 0 {
			return len(raw)
		}
		end += skip
		backslashes := 0
		for raw[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

func unescape(out, literal []byte) []byte {
	for {
		i := bytes.IndexByte(literal, '\\')
		if i < 0 {
			return append(out, literal...)
		}
		r, size := decodeEscape(literal[i:])
		out = utf8.AppendRune(append(out, literal[:i]...), r)
		literal = literal[i+size:]
	}
}

// locate turns spans of the unescaped literal into spans of literal.
func locate(spans []span, literal []byte) []span {
	var inLiteral, inDecoded int
	advance := func(to int) int {
		for inDecoded < to {
			written, meant := 1, 1
			if literal[inLiteral] == '\\' {
				r, size := decodeEscape(literal[inLiteral:])
				written, meant = size, utf8.RuneLen(r)
			}
			inLiteral += written
			inDecoded += meant
		}
		return inLiteral
	}
	for i, s := range spans {
		spans[i] = span{advance(s.start), advance(s.end)}
	}
	return spans
}

// decodeEscape decodes the escape that b begins with. A backslash that begins
// no valid escape stands for itself.
func decodeEscape(b []byte) (r rune, size int) {
	if len(b) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, b[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	first, ok := codeUnit(b)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(first) {
		return first, 6
	}
	second, _ := codeUnit(b[6:])
	if r := utf16.DecodeRune(first, second); r != utf8.RuneError {
		return r, 12
	}
	return utf8.RuneError, 6
}

// codeUnit decodes a leading \uXXXX.
func codeUnit(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], b[2:6]); err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}
