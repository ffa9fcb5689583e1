package rank

import "strings"

// How much of a word's weight each kind of match earns.
const (
	sameWord   = 1.0
	sameStem   = 0.95
	wordPrefix = 0.55
)

// What a word is worth. Any match earns the base, so that covering more of the
// query counts for more than where a word was found.
const (
	baseWeight    = 4.0
	nameWeight    = 4.0
	brevityWeight = 2.0 // shared among the words of a name: get_issue beats get_issue_comment
	titleWeight   = 3.5
	keywordWeight = 3.0
	textWeight    = 1.0
)

// What the query is worth as a whole. An exact match outweighs any words.
const (
	identicalName = 3e6
	sameName      = 2e6 // but for case and punctuation
	sameTitle     = 1e6
	namePrefix    = 1.0
	wordsInOrder  = 3.0
	substring     = 0.5
)

func (d *document) weight(fields fieldSet) float64 {
	weight := baseWeight
	switch {
	case fields&inName != 0:
		weight += nameWeight + brevityWeight/float64(d.nameWords)
	case fields&inTitle != 0:
		weight += titleWeight
	case fields&inKeyword != 0:
		weight += keywordWeight
	}
	if fields&inText != 0 {
		weight += textWeight
	}
	return weight
}

// phrase is a query in the forms that are compared with whole fields.
type phrase struct {
	text, folded, key string
	words             int
}

func (p phrase) score(d *document) float64 {
	score := p.nameScore(d)
	if strings.Contains(d.haystack, p.folded) {
		score += substring
		if p.words > 1 {
			score += wordsInOrder
		}
	}
	return score
}

func (p phrase) nameScore(d *document) float64 {
	switch {
	case p.text == d.name:
		return identicalName
	case p.key == "":
		return 0
	case p.key == d.keys[0]:
		return sameName
	}
	score := 0.0
	for _, key := range d.keys {
		if key == p.key {
			return sameTitle
		}
		if strings.HasPrefix(key, p.key) {
			score = namePrefix
		}
	}
	return score
}
