package rank

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// saturation is BM25's k1, and lengthNorm its b.
	saturation, lengthNorm = 2.0, 0.75
	// connectionWeight is what a word in the connection's name is worth to each of its tools.
	connectionWeight = 1.0
)

// fieldWeights say what a word is worth in each field.
var fieldWeights = [toolFields]float64{
	nameField:         3,
	titleField:        2,
	descriptionField:  0.8,
	argumentNameField: 0.5,
	argumentTextField: 0.25,
}

// How much of a word's worth each kind of match earns.
const (
	otherForm  = 0.85
	synonym    = 0.5
	wordStart  = 0.3
	insideWord = 0.02
)

// A ToolHit is a matching tool, by the positions of its set and of itself in that set.
type ToolHit struct {
	Set, Tool int
	Score     float64
}

// SearchTools returns the tools of sets that match query, best first. Ties keep their order.
//
// The score is field-weighted BM25, up to doubled by how much of the tool's name
// the query accounts for. So "create a file" prefers create_file to
// create_file_comment. A query that is a tool's name puts that tool first.
func SearchTools(query string, sets []*ToolSet) []ToolHit {
	s := newToolSearch(sets)
	for _, term := range requestTerms(query) {
		s.addTerm(term)
	}
	return s.hits(strings.TrimSpace(query))
}

// requestTerms returns the distinct words of a query that say something. In a
// script without spaces each pair of characters is a term too.
func requestTerms(query string) []string {
	var terms, stopWords []string
	previous := ""
	add := func(list *[]string, term string) {
		if len(*list) < maxQueryWords && !slices.ContainsFunc(*list, func(other string) bool { return root(other) == root(term) }) {
			*list = append(*list, term)
		}
	}
	for word := range words(query) {
		if isStopWord(word) {
			add(&stopWords, word)
		} else {
			add(&terms, word)
		}
		if isCharacter(previous) && isCharacter(word) {
			add(&terms, previous+" "+word)
		}
		previous = word
	}
	if len(terms) == 0 {
		return stopWords
	}
	return terms
}

func isCharacter(word string) bool { return len(word) > 1 && utf8.RuneCountInString(word) == 1 }

// A toolSearch gathers the scores of one query.
type toolSearch struct {
	sets []*ToolSet
	// tools has a row for each tool, and bySet the same rows for each set.
	tools []toolScore
	bySet [][]toolScore
	// meanLengths leave out the tools in which a field is empty.
	meanLengths [toolFields]float64
}

type toolScore struct {
	bm25 float64
	// nameShare is how much of the name the query accounts for.
	nameShare float64
	// frequency is that of the current term.
	frequency float64
}

func newToolSearch(sets []*ToolSet) *toolSearch {
	s := &toolSearch{sets: sets}
	count := 0
	var filled [toolFields]float64
	for _, set := range sets {
		count += len(set.names)
		for i, length := range set.lengths {
			s.meanLengths[field(i)%toolFields] += float64(length)
			filled[field(i)%toolFields] += float64(min(length, 1))
		}
	}
	for f := range toolFields {
		s.meanLengths[f] /= max(filled[f], 1)
	}
	s.tools = make([]toolScore, count)
	rest := s.tools
	for _, set := range sets {
		s.bySet, rest = append(s.bySet, rest[:len(set.names)]), rest[len(set.names):]
	}
	return s
}

func (s *toolSearch) addTerm(term string) {
	stem := root(term)
	s.count(stem, func(startsWord bool, word string) float64 {
		switch {
		case startsWord && word == term:
			return 1
		case startsWord && root(word) == stem:
			return otherForm
		case !strings.HasPrefix(word, term):
			return 0
		case startsWord:
			return wordStart
		}
		return insideWord
	})
	for _, other := range synonyms(stem) {
		s.count(other, func(startsWord bool, word string) float64 {
			if startsWord && root(word) == other {
				return synonym
			}
			return 0
		})
	}

	// A tool with only a faint match counts as part of one that has the term.
	var holders float64
	for _, tool := range s.tools {
		holders += min(1, tool.frequency/wordStart)
	}
	rarity := math.Log(1 + (float64(len(s.tools))-holders+0.5)/(holders+0.5))
	for i := range s.tools {
		tool := &s.tools[i]
		tool.bm25 += rarity * tool.frequency / (tool.frequency + saturation)
		tool.frequency = 0
	}
}

// count adds each occurrence of stem to its tool's frequency, as far as likeness
// credits it. Each processor takes a share of the sets.
func (s *toolSearch) count(stem string, likeness func(startsWord bool, word string) float64) {
	var counting sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), len(s.sets))
	for first := range workers {
		counting.Go(func() {
			for i := first; i < len(s.sets); i += workers {
				s.countIn(s.sets[i], s.bySet[i], stem, likeness)
			}
		})
	}
	counting.Wait()
}

func (s *toolSearch) countIn(set *ToolSet, tools []toolScore, stem string, likeness func(bool, string) float64) {
	set.scan(rootPrefix(stem), func(tool int, f field, startsWord bool, word string) {
		credit, length := likeness(startsWord, word), set.length(tool, f)
		tools[tool].frequency += credit * fieldWeights[f] / (1 - lengthNorm + lengthNorm*length/s.meanLengths[f])
		if f == nameField {
			tools[tool].nameShare += credit / length
		}
	})
	var credit float64
	for _, word := range set.connection {
		credit = max(credit, likeness(true, word))
	}
	for tool := range tools {
		tools[tool].frequency += credit * connectionWeight
	}
}

func (s *toolSearch) hits(query string) (hits []ToolHit) {
	queryKey := key(query)
	for i, set := range s.sets {
		for j, tool := range s.bySet[i] {
			score := tool.bm25 * (1 + min(1, tool.nameShare))
			if name := set.names[j]; name == query {
				score += identicalName
			} else if mayHaveKey(name, queryKey) && key(name) == queryKey {
				score += sameName
			}
			if score > 0 {
				hits = append(hits, ToolHit{i, j, score})
			}
		}
	}
	slices.SortFunc(hits, func(a, b ToolHit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Set-b.Set, a.Tool-b.Tool) })
	return hits
}

// mayHaveKey spares most names the cost of [key].
func mayHaveKey(name, key string) bool {
	return key != "" && len(name) >= len(key) && strings.EqualFold(name[len(name)-1:], key[len(key)-1:])
}
