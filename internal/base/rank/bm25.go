package rank

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// The numbers here were tuned on the sets that docs/performance.md describes.

// saturation is BM25's k1, and lengthNorm its b.
const saturation, lengthNorm = 3.0, 0.75

// fieldWeights say what a word is worth in each field.
var fieldWeights = [toolFields]float64{
	nameField:         3,
	titleField:        1.5,
	summaryField:      2,
	descriptionField:  0.45,
	argumentNameField: 0.5,
	argumentTextField: 0.25,
	choiceField:       0.8,
	connectionField:   1.5,
}

// How much of a word's worth each kind of match earns.
const (
	inflection  = 0.9
	synonym     = 0.7
	relatedWord = 0.6
	derivation  = 0.6
	wordStart   = 0.2
	insideWord  = 0.05
)

const (
	// pairWeight is what two words of the query add by being neighbours in a tool too.
	pairWeight = 0.45
	// furtherMatches is what a term's other matches add to its best one.
	furtherMatches = 0.25
	// faint is the frequency below which a tool counts as only part of one that has a word.
	faint = 0.3
)

// How much of its score a tool keeps if it does not do what the query asks for.
const (
	otherIntent    = 0.65
	unaskedRemoval = 0.7
	otherChange    = 0.8 // The query asks for a removal.
	unaskedChange  = 0.9 // The query names no action.
)

// A ToolHit is a matching tool, by the positions of its set and of itself in that set.
type ToolHit struct {
	Set, Tool int
	Score     float64
}

// SearchTools returns the tools of sets that match text, best first. Ties keep their order.
//
// The score is field-weighted BM25, in which a word of the vocabulary may stand in
// for one of the query's, at a discount. It is up to doubled by how much of the tool's name
// the query accounts for, so "create a file" prefers create_file to
// create_file_comment. It falls if one of the two reads and the other changes.
// A query that is a tool's name puts that tool first.
func SearchTools(text string, sets []*ToolSet) (hits []ToolHit) {
	text = strings.TrimSpace(text)
	q, textKey := parseQuery(text, loadVocabulary()), key(text)
	found := count(q.probes, sets)
	s := newScorer(q, sets, found)
	for i, set := range sets {
		rest := found[i]
		for tool, name := range set.names {
			own := 0
			for own < len(rest) && int(rest[own].tool) == tool {
				own++
			}
			_, nameLength := set.field(tool, nameField)
			score := s.score(rest[:own], nameLength) * q.intent.agreement(set.intents[tool])
			rest = rest[own:]
			if name == text {
				score += identicalName
			} else if mayHaveKey(name, textKey) && key(name) == textKey {
				score += sameName
			}
			if score > 0 {
				hits = append(hits, ToolHit{i, tool, score})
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

// A scorer turns a tool's occurrences into its score.
type scorer struct {
	// uses has, for each probe, the terms that it counts for.
	uses [][]use
	// best and sum are the current tool's matches for each term.
	best, sum []float64
}

type use struct {
	term int
	// worth is the score of a perfect match.
	worth float64
}

func newScorer(q *query, sets []*ToolSet, found [][]occurrence) *scorer {
	var tools float64
	holders := make([]float64, len(q.probes))
	for i, set := range sets {
		tools += float64(len(set.names))
		for _, o := range found[i] {
			// A tool with only a faint match counts as part of one.
			holders[o.probe] += min(1, float64(o.frequency)/faint)
		}
	}
	rarity := func(holders float64) float64 { return math.Log(1 + (tools-holders+0.5)/(holders+0.5)) }

	s := &scorer{uses: make([][]use, len(q.probes)), best: make([]float64, len(q.terms)), sum: make([]float64, len(q.terms))}
	for i, t := range q.terms {
		var ownHolders float64
		if t.own >= 0 {
			// An unusual word for a usual thing, as "make" is for "create", tells little.
			ownHolders = holders[t.own]
			for _, other := range t.others {
				ownHolders = max(ownHolders, holders[other.probe]/2)
			}
			s.uses[t.own] = append(s.uses[t.own], use{i, t.weight * rarity(ownHolders)})
		}
		for _, other := range t.others {
			// However rare another word is, it is worth less than the real one.
			worth := t.weight * other.credit * rarity(max(ownHolders, holders[other.probe]))
			s.uses[other.probe] = append(s.uses[other.probe], use{i, worth})
		}
	}
	return s
}

func (s *scorer) score(found []occurrence, nameLength int32) (score float64) {
	var nameWords uint32
	for _, o := range found {
		strength := float64(o.frequency) / (float64(o.frequency) + saturation)
		for _, u := range s.uses[o.probe] {
			s.best[u.term] = max(s.best[u.term], u.worth*strength)
			s.sum[u.term] += u.worth * strength
		}
		nameWords |= o.nameWords
	}
	for i, best := range s.best {
		score += best + furtherMatches*min(s.sum[i]-best, best)
	}
	clear(s.best)
	clear(s.sum)
	return score * (1 + min(1, float64(bits.OnesCount32(nameWords))/float64(max(nameLength, 1))))
}

// agreement is the share of its score that a tool keeps, given what it does.
func (wanted intent) agreement(does intent) float64 {
	switch {
	case wanted == does, does == unknownIntent:
		return 1
	case does == removes:
		return unaskedRemoval
	case wanted == unknownIntent && does == reads:
		return 1
	case wanted == unknownIntent:
		return unaskedChange
	case wanted == removes && does == changes:
		return otherChange
	}
	return otherIntent
}
