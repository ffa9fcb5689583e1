package importer

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxName = 64

func isASCIIWord(r rune) bool {
	return r <= unicode.MaxASCII && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r))
}

// mend makes a name that the host accepts, and leaves a good one alone.
func mend(name string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(name))
	words := strings.FieldsFunc(unaccented, func(r rune) bool { return r != '-' && !isASCIIWord(r) })
	name = cmp.Or(strings.TrimLeft(strings.Join(words, "-"), "-_"), "server")
	return name[:min(len(name), maxName)]
}

// freeName returns base, with the client's name or else a number added if it is taken.
// Names follow from the files alone, so that a second import picks the same ones.
func freeName(base, client string, taken map[string]int) string {
	name := base
	if taken[name] > 0 && client != "" {
		name = withSuffix(base, strings.ToLower(strings.ReplaceAll(client, " ", "-")))
	}
	for taken[name] > 0 {
		taken[base]++
		name = withSuffix(base, fmt.Sprint(taken[base]))
	}
	taken[name]++
	return name
}

func withSuffix(name, suffix string) string {
	return name[:min(len(name), maxName-len(suffix)-1)] + "-" + suffix
}
