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

// serverNames gives out names. They follow from the files alone, so that a
// second import picks the same ones.
type serverNames struct {
	taken map[string]bool
	// byIdentity holds the entries that have a name, by their first choice of
	// name and by what they are.
	byIdentity map[[2]string]*Entry
	// tries counts the names tried for each first choice.
	tries map[string]int
}

func newServerNames() *serverNames {
	return &serverNames{taken: map[string]bool{}, byIdentity: map[[2]string]*Entry{}, tries: map[string]int{}}
}

// claim returns a name for e, and the entry that has it. That is e, unless an
// earlier one is the same server.
func (n *serverNames) claim(e *Entry) (string, *Entry) {
	base := mend(e.draft.name)
	key := [2]string{base, e.draft.identity()}
	if holder := n.byIdentity[key]; holder != nil {
		return holder.Name, holder
	}
	name := base
	if n.taken[name] && e.draft.client != "" {
		name = withSuffix(base, strings.ToLower(strings.ReplaceAll(e.draft.client, " ", "-")))
	}
	for n.taken[name] {
		n.tries[base]++
		name = withSuffix(base, fmt.Sprint(n.tries[base]+1))
	}
	n.taken[name], n.byIdentity[key] = true, e
	return name, e
}

func withSuffix(name, suffix string) string {
	return name[:min(len(name), maxName-len(suffix)-1)] + "-" + suffix
}

// variableName makes up a variable for one server. Without the prefix, TOKEN of
// a server called github would pick up a GITHUB_TOKEN that was never meant for it.
func variableName(server, suffix string) string {
	return asVariableName("MCP_" + server + "_" + suffix)
}

func asVariableName(text string) string {
	return strings.Map(func(r rune) rune {
		if isASCIIWord(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, text)
}
