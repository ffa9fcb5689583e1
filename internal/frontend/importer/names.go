package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/prime-mcp/prime/host"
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

// serverNames maps each name given out to the draft that has it. Names follow
// from the files alone, so that a second import picks the same ones.
type serverNames map[string]*draft

// claim returns d's name, and the draft that has it, which is d unless an
// earlier one is the same server.
func (names serverNames) claim(d *draft) (string, *draft) {
	base := mend(d.name)
	for n := 0; ; n++ {
		suffix := ""
		if n == 1 && d.client != "" {
			suffix = "-" + strings.ToLower(strings.ReplaceAll(d.client, " ", "-"))
		} else if n > 1 {
			suffix = fmt.Sprint("-", n)
		}
		name := base[:min(len(base), maxName-len(suffix))] + suffix
		if names[name] == nil {
			names[name] = d
		}
		if holder := names[name]; holder == d || holder.identity() == d.identity() {
			return name, holder
		}
	}
}

// variableNames is the set of names that a new variable must not have.
type variableNames map[string]bool

// avoid adds every word of a saved entry, which covers the variables in any
// plugin's options without knowing which those are.
func (taken variableNames) avoid(s host.Server) {
	entry, _ := json.Marshal(s)
	for word := range strings.FieldsFuncSeq(string(entry), func(r rune) bool { return !isASCIIWord(r) }) {
		taken[word] = true
	}
}

// invent names a variable for one server. Without the prefix, TOKEN of a server
// called github would pick up a GITHUB_TOKEN that was never meant for it.
func (taken variableNames) invent(server, suffix string) string {
	base := strings.Map(func(r rune) rune {
		if isASCIIWord(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, "MCP_"+server+"_"+suffix)
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(base, "_", n)
	}
	taken[name] = true
	return name
}
