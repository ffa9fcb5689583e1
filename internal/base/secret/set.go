package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Redacted stands where a secret was.
const Redacted = "[REDACTED]"

// capacity bounds a Set in a long-lived process whose tokens keep rotating.
const capacity = 256

// A Set redacts the secrets that it keeps, and those most recently added. The
// zero value is empty and ready, and all methods may be called concurrently.
type Set struct {
	mu      sync.Mutex
	kept    map[string]bool
	recent  []string // oldest first
	matcher *matcher // nil until needed, and again after a new value
}

// Add remembers values, ignoring blank ones. Adding a value again is cheap and
// keeps it from being forgotten.
func (s *Set) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if i := slices.Index(s.recent, value); i >= 0 {
			s.recent = append(slices.Delete(s.recent, i, i+1), value)
		} else if strings.TrimSpace(value) != "" {
			s.recent, s.matcher = append(s.recent, value), nil
		}
	}
	s.recent = s.recent[max(0, len(s.recent)-capacity):]
}

// Keep is Add for values that must never be forgotten, however many follow.
func (s *Set) Keep(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept == nil {
		s.kept = make(map[string]bool)
	}
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value != "" && !s.kept[value] {
			s.kept[value], s.matcher = true, nil
		}
	}
}

// current returns the matcher for the values now held, or nil if there are none.
func (s *Set) current(careful bool) *matcher {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.matcher == nil && len(s.recent)+len(s.kept) > 0 {
		s.matcher = newMatcher()
		for _, value := range slices.AppendSeq(slices.Clone(s.recent), maps.Keys(s.kept)) {
			value = strings.TrimSpace(value)
			for _, part := range parts(value) {
				if !careful || part == value || IsDistinctive(part) {
					s.matcher.add(part)
				}
			}
		}
	}
	return s.matcher
}

// Text replaces each secret in text with [REDACTED], also where it is
// URL-escaped, JSON-escaped or in base64. It also replaces each line of a secret,
// the token of a Bearer or Basic header, and what [InValue] finds inside a secret.
// A value under 8 characters is replaced only where it stands as a whole word.
func (s *Set) Text(text string) string { return s.current(false).text(text) }

func (m *matcher) text(text string) string {
	if m == nil {
		return text
	}
	raw := []byte(text)
	return string(redact(raw, m.find(raw)))
}

// JSON does what Text does inside each string of raw, however that is escaped,
// and changes no other byte. It returns raw itself when nothing matches.
func (s *Set) JSON(raw []byte) []byte { return s.current(false).json(raw) }

// A CarefulSet is a [Set] for text that must not be damaged. It leaves alone a
// piece of a secret, such as the password in a URL, unless that [IsDistinctive].
type CarefulSet struct{ Set }

// Text is like [Set.Text].
func (s *CarefulSet) Text(text string) string { return s.current(true).text(text) }

// JSON is like [Set.JSON].
func (s *CarefulSet) JSON(raw []byte) []byte { return s.current(true).json(raw) }

func (m *matcher) json(raw []byte) []byte {
	if m == nil {
		return raw
	}
	return redact(raw, m.findInJSON(raw))
}

// redact replaces spans, which are in order and do not overlap.
func redact(text []byte, spans []span) []byte {
	if len(spans) == 0 {
		return text
	}
	out, copied := make([]byte, 0, len(text)), 0
	for _, s := range spans {
		out = append(append(out, text[copied:s.start]...), Redacted...)
		copied = s.end
	}
	return append(out, text[copied:]...)
}
