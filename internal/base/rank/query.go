package rank

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/camel"
)

// A query is a request in words, with all that a tool's text is searched for.
type query struct {
	terms  []term
	probes []probe
	intent intent
}

// A term is a word or a phrase of the query. A tool scores once for each.
type term struct {
	weight float64
	// own is the probe for the term's own words, or -1, and others are those for what it may mean.
	own    int
	others []alternative
}

type alternative struct {
	probe  int
	credit float64
}

// A probe is a word or a phrase to look for.
type probe struct {
	// word is the first word, with its [base] and its [root].
	word, base, root string
	// following are the bases of the other words.
	following []string
	// loose is set if a longer word that holds this one counts too.
	loose bool
}

func parseQuery(text string, v *vocabulary) *query {
	var all []string
	for word := range words(text) {
		if all = append(all, word); len(all) == maxQueryWords {
			break
		}
	}
	q := &query{intent: v.intentOf(all)}
	onlyStopWords := !slices.ContainsFunc(all, func(word string) bool { return !isStopWord(word) })
	seen := map[string]bool{}
	for i := range all {
		for length := 1; length <= min(longestPhrase, len(all)-i); length++ {
			phrase := all[i : i+length]
			key := phraseKey(phrase)
			if !seen[key] {
				seen[key] = true
				q.addPhrase(phrase, v.meanings[key], onlyStopWords || !slices.ContainsFunc(phrase, isStopWord))
			}
		}
	}
	return q
}

// addPhrase adds a term, unless the phrase neither says something itself nor is in the vocabulary.
func (q *query) addPhrase(phrase []string, meanings []meaning, saysSomething bool) {
	t := term{weight: 1, own: -1}
	switch {
	case saysSomething && len(phrase) == 1:
		t.own = q.probeFor(phrase)
		q.probes[t.own].word, q.probes[t.own].loose = phrase[0], true
	case saysSomething && len(phrase) == 2:
		t.own = q.probeFor(phrase)
		// In a script without spaces, a pair of characters is likely to be a word.
		if meanings == nil && !isCharacter(phrase[0]) {
			t.weight = pairWeight
		}
		// One writes "key vault", and another "keyvault".
		t.others = append(t.others, alternative{q.probeFor([]string{phrase[0] + phrase[1]}), 1})
	case meanings == nil:
		return
	}
	for _, m := range meanings {
		for entry := range strings.SplitSeq(m.entries, ", ") {
			t.addAlternative(q.probeFor(slices.Collect(camel.Words(entry))), m.credit)
		}
	}
	q.terms = append(q.terms, t)
}

func (t *term) addAlternative(probe int, credit float64) {
	if i := slices.IndexFunc(t.others, func(a alternative) bool { return a.probe == probe }); i >= 0 {
		t.others[i].credit = max(t.others[i].credit, credit)
	} else if probe != t.own {
		t.others = append(t.others, alternative{probe, credit})
	}
}

// probeFor returns the position of a phrase's probe, which it adds if there is none.
func (q *query) probeFor(phrase []string) int {
	p := probe{word: phrase[0], base: base(phrase[0]), root: root(phrase[0])}
	for _, word := range phrase[1:] {
		p.following = append(p.following, base(word))
	}
	if i := slices.IndexFunc(q.probes, func(other probe) bool { return other.base == p.base && slices.Equal(other.following, p.following) }); i >= 0 {
		return i
	}
	q.probes = append(q.probes, p)
	return len(q.probes) - 1
}

func isCharacter(word string) bool { return len(word) > 1 && utf8.RuneCountInString(word) == 1 }

// likeness says how well a word of a tool matches. rest is the text after it.
func (p *probe) likeness(word, rest string) float64 {
	for _, want := range p.following {
		var next string
		if next, rest, _ = strings.Cut(rest, " "); !strings.HasPrefix(next, rootPrefix(want)) || base(next) != want {
			return 0
		}
	}
	switch {
	case word == p.word:
		return 1
	case base(word) == p.base:
		return inflection
	case !p.loose:
		return 0
	case root(word) == p.root:
		return derivation
	case strings.HasPrefix(word, p.word):
		return wordStart
	}
	return 0
}
