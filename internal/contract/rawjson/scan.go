package rawjson

import (
	"bytes"

	fastjson "github.com/segmentio/encoding/json"
)

// MaxDepth is how deeply JSON may nest. It is also the limit of encoding/json.
const MaxDepth = 10_000

// Scan reports whether data is one JSON value, nested no deeper than [MaxDepth].
// If it is an object, Scan also returns its members, which share its memory.
func Scan(data []byte) (members Object, valid bool) {
	// The depth comes first, because fastjson recurses without a bound.
	members, plain, tooDeep := outline(data)
	if tooDeep || !fastjson.Valid(without(data, plain)) {
		return nil, false
	}
	return members, true
}

// ParseObject returns the members of an object, given valid JSON. Any other value has none.
func ParseObject(data []byte) Object {
	members, _, _ := outline(data)
	return members
}

// TooDeep reports whether data nests deeper than [MaxDepth].
func TooDeep(data []byte) bool {
	_, _, tooDeep := outline(data)
	return tooDeep
}

// outline follows the punctuation of data, and jumps over its strings, which are
// most of a large result. The members mean nothing unless data is valid.
func outline(data []byte) (members Object, plain []span, tooDeep bool) {
	depth := 0
	start, colon := 0, 0 // of the outermost object's current member
	endMember := func(end int) {
		if depth == 1 && colon > start {
			key := bytes.TrimSpace(data[start:colon])
			value := bytes.TrimSpace(data[colon+1 : end : end])
			members = append(members, Member{Name: View(key).Str, Value: value, key: key})
		}
	}
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			end, plainBytes := stringEnd(data, i)
			if plainBytes > 0 {
				plain = append(plain, span{i + 1, i + 1 + plainBytes})
			}
			i = end
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return nil, nil, true
			}
			if depth == 1 {
				start = i + 1
			}
		case ':':
			if depth == 1 {
				colon = i
			}
		case ',':
			if depth == 1 {
				endMember(i)
				start = i + 1
			}
		case '}', ']':
			endMember(i)
			depth--
		}
	}
	return members, plain, false
}

// stringEnd returns the offset of the quote that closes the string at open, and
// the size of the plain blocks that the string starts with.
func stringEnd(data []byte, open int) (end, plainBytes int) {
	for i := open; ; {
		block := data[i+1 : min(i+1+blockBytes, len(data))]
		gap := bytes.IndexByte(block, '"')
		if gap < 0 && len(block) < blockBytes {
			return len(data), 0
		}
		if gap < 0 {
			if i == open+plainBytes && isPlain(block) {
				plainBytes += blockBytes
			}
			i += blockBytes
			continue
		}
		i += gap + 1
		backslashes := 0
		for data[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i, plainBytes
		}
	}
}
