package secret

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// minLength is the length from which a secret is unlikely to turn up inside an
// innocent word. It is also the size of the uint64 that indexes such secrets.
const minLength = 8

type span struct{ start, end int }

// A matcher finds all long secrets in one pass, however many there are.
type matcher struct {
	long   map[uint64][]string // by their first eight bytes
	filter [1 << 16]bool       // hashes of long's keys, to spare most map lookups
	words  [][]byte            // short secrets, which match only as whole words
}

func newMatcher() *matcher {
	return &matcher{long: make(map[uint64][]string)}
}

func hash(prefix uint64) uint16 {
	return uint16(prefix * 0x9e3779b97f4a7c15 >> 48)
}

func (m *matcher) add(secret string) {
	if utf8.RuneCountInString(secret) < minLength {
		for _, form := range spellings(secret) {
			m.addWord([]byte(form))
		}
		return
	}
	for _, form := range append(spellings(secret), base64Fragments(secret)...) {
		m.addLong(form)
	}
}

func (m *matcher) addWord(word []byte) {
	if len(word) > 0 && !slices.ContainsFunc(m.words, func(w []byte) bool { return bytes.Equal(w, word) }) {
		m.words = append(m.words, word)
	}
}

func (m *matcher) addLong(form string) {
	prefix := binary.LittleEndian.Uint64([]byte(form[:minLength]))
	if !slices.Contains(m.long[prefix], form) {
		m.long[prefix] = append(m.long[prefix], form)
		m.filter[hash(prefix)] = true
	}
}

// find returns where text holds secrets, in order. Secrets that overlap become
// one span, so that replacing one never leaves the rest of another.
func (m *matcher) find(text []byte) []span {
	var spans []span
	for rest := text; len(rest) >= minLength; rest = rest[1:] {
		prefix := binary.LittleEndian.Uint64(rest)
		if !m.filter[hash(prefix)] {
			continue
		}
		for _, form := range m.long[prefix] {
			if len(rest) >= len(form) && string(rest[:len(form)]) == form {
				start := len(text) - len(rest)
				spans = append(spans, span{start, start + len(form)})
			}
		}
	}
	for _, word := range m.words {
		spans = appendWord(spans, text, word)
	}
	return merge(spans)
}

func appendWord(spans []span, text, word []byte) []span {
	for start := 0; ; start++ {
		skip := bytes.Index(text[start:], word)
		if skip < 0 {
			return spans
		}
		start += skip
		before, _ := utf8.DecodeLastRune(text[:start])
		after, _ := utf8.DecodeRune(text[start+len(word):])
		if !isWordRune(before) && !isWordRune(after) {
			spans = append(spans, span{start, start + len(word)})
		}
	}
}

func merge(spans []span) []span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		last := &merged[len(merged)-1]
		if s.start < last.end {
			last.end = max(last.end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
