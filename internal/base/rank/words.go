package rank

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/prime-mcp/prime/internal/base/camel"
)

// maxQueryWords bounds the work that a pasted page can cause.
const maxQueryWords = 64

// words yields the folded words of text. A camelCase run yields its parts and
// then itself, so that "GitHub" is found by "hub" and by "github".
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range strings.FieldsFuncSeq(stripAccents(text), camel.IsSeparator) {
			parts := 0
			for part := range camel.Split(run) {
				parts++
				if !yield(foldCase(part)) {
					return
				}
			}
			if parts > 1 && !yield(foldCase(run)) {
				return
			}
		}
	}
}

// foldCase maps rune by rune, so a substring stays a substring.
func foldCase(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}

func stripAccents(s string) string {
	if isASCII(s) {
		return s
	}
	const firstAccent, lastAccent = '\u0300', '\u036f'
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if firstAccent <= r && r <= lastAccent {
			return -1
		}
		return r
	}, norm.NFKD.String(s)))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// key reduces a name to its letters and digits: getIssue, get_issue and
// "Get issue" share one.
func key(name string) string {
	return foldCase(strings.Join(strings.FieldsFunc(stripAccents(name), camel.IsSeparator), ""))
}

// stem maps a word and its regular plural to one string, which need not be a
// word: query and queries to "queri", status and statuses to "statu".
func stem(word string) string {
	trim := func(suffix string, keep int) {
		if len(word) > keep && !strings.HasSuffix(word, "ss") {
			word = strings.TrimSuffix(word, suffix)
		}
	}
	trim("s", 2)
	trim("e", 3)
	trim("s", 2)
	if root, ok := strings.CutSuffix(word, "y"); ok {
		return root + "i"
	}
	return word
}

// queryWords returns the distinct words of a query, without the filler unless
// there is nothing else.
func queryWords(query string) []string {
	var terms, filler []string
	for word := range words(query) {
		list := &terms
		if isFiller(word) {
			list = &filler
		}
		if !slices.Contains(*list, word) {
			*list = append(*list, word)
		}
		if len(terms) == maxQueryWords {
			break
		}
	}
	if len(terms) == 0 {
		return filler
	}
	return terms
}

func isFiller(word string) bool {
	switch word {
	case "a", "an", "and", "for", "from", "i", "in", "my", "of", "on", "or", "the", "to", "with":
		return true
	}
	return false
}
