// Package camel splits names into words.
package camel

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words yields the words of a snake, kebab, dotted or camel case name, as they
// are written.
func Words(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range strings.FieldsFuncSeq(name, IsSeparator) {
			for word := range Split(run) {
				if !yield(word) {
					return
				}
			}
		}
	}
}

// IsSeparator reports whether r is no letter, number or combining mark.
func IsSeparator(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return !unicode.In(r, unicode.L, unicode.N, unicode.M)
}

// Split yields the words of a run that has no separator: get|Issue and
// HTTP|Server, but not UR|Ls. In a script that is written without spaces, each
// character is a word.
func Split(run string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, previous := 0, rune(0)
		for i, r := range run {
			if i > 0 && startsWord(previous, run[i:]) {
				if !yield(run[start:i]) {
					return
				}
				start = i
			}
			previous = r
		}
		if run != "" {
			yield(run[start:])
		}
	}
}

// startsWord reports whether rest, which follows previous, begins a word.
func startsWord(previous rune, rest string) bool {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case isUnspaced(previous) || isUnspaced(r):
		return true
	case !unicode.IsUpper(r):
		return false
	case !unicode.IsUpper(previous):
		return true
	}
	// An acronym ends before a capitalised word, but keeps its plural s.
	next, nextSize := utf8.DecodeRuneInString(rest[size:])
	afterNext, _ := utf8.DecodeRuneInString(rest[size+nextSize:])
	return unicode.IsLower(next) && (next != 's' || unicode.IsLower(afterNext))
}

func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
