package rawjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// StringLen measures the string literal that s begins with, quotes included.
// It returns len(s) if the literal does not end.
func StringLen(s string) int {
	for end := 1; end < len(s); end++ {
		skip := strings.IndexByte(s[end:], '"')
		if skip < 0 {
			break
		}
		end += skip
		backslashes := end - len(strings.TrimRight(s[:end], `\`))
		if backslashes%2 == 0 {
			return end + 1
		}
	}
	return len(s)
}

// DecodeEscape decodes the backslash escape that s begins with, and returns its
// length. A surrogate pair is one escape, and a lone surrogate is returned as
// it is. A backslash that begins no valid escape stands for itself.
func DecodeEscape(s string) (r rune, size int) {
	const (
		letters  = `"\/bfnrt`
		meanings = "\"\\/\b\f\n\r\t"
	)
	if len(s) > 1 {
		if i := strings.IndexByte(letters, s[1]); i >= 0 {
			return rune(meanings[i]), 2
		}
	}
	first, ok := codeUnit(s)
	if !ok {
		return '\\', 1
	}
	if utf16.IsSurrogate(first) {
		second, _ := codeUnit(s[unitLen:])
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, 2 * unitLen
		}
	}
	return first, unitLen
}

const unitLen = len(`\u0000`)

// codeUnit decodes a leading \uXXXX.
func codeUnit(s string) (unit rune, ok bool) {
	if len(s) < unitLen || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:unitLen], 16, 16)
	return rune(n), err == nil
}
