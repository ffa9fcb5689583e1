// Package rank is the word search behind service and tool lookups.
//
// An [Index] ranks services, which people look up by name or by a keyword. A
// [ToolSet] ranks tools, which an agent looks up by describing a job.
package rank

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Document is one searchable thing. Its fields weigh less in the order listed.
type Document struct {
	Name     string
	Titles   []string // other names it goes by
	Keywords []string
	Text     string
	Extra    []string // matched only by the whole query as a substring, such as a URL
}

// A Hit is a matching document, by its position in the slice given to [NewIndex].
type Hit struct {
	Index int
	Score float64
}

// An Index is immutable and safe for concurrent searches.
type Index struct {
	docs     []document
	postings map[string][]posting // by word
	words    []string             // the keys of postings, sorted for prefix lookups
	forms    map[string][]string  // the words that share a stem
}

// document is what a Document keeps for comparisons with the whole query.
type document struct {
	name      string   // as given
	keys      []string // the name, then each title, without case or punctuation
	nameWords int
	haystack  string // every field, case-folded
}

type posting struct {
	doc    int32
	fields fieldSet
}

type fieldSet uint8

const (
	inName fieldSet = 1 << iota
	inTitle
	inKeyword
	inText
)

// NewIndex indexes docs.
func NewIndex(docs []Document) *Index {
	x := &Index{docs: make([]document, len(docs)), forms: map[string][]string{}}
	lists := map[string]*[]posting{}
	for i, d := range docs {
		add := func(field fieldSet, texts ...string) {
			for _, text := range texts {
				for word := range words(text) {
					post(lists, word, posting{int32(i), field})
				}
			}
		}
		add(inName, d.Name)
		add(inTitle, d.Titles...)
		add(inKeyword, d.Keywords...)
		add(inText, d.Text)
		x.docs[i] = newDocument(d)
	}
	x.words = slices.Sorted(maps.Keys(lists))
	x.postings = make(map[string][]posting, len(lists))
	for _, word := range x.words {
		x.postings[word] = *lists[word]
		root := stem(word)
		x.forms[root] = append(x.forms[root], word)
	}
	return x
}

func post(lists map[string]*[]posting, word string, p posting) {
	list := lists[word]
	if list == nil {
		lists[word] = &[]posting{p}
	} else if last := &(*list)[len(*list)-1]; last.doc == p.doc {
		last.fields |= p.fields
	} else {
		*list = append(*list, p)
	}
}

func newDocument(d Document) document {
	doc := document{name: d.Name, keys: []string{key(d.Name)}}
	for _, title := range d.Titles {
		doc.keys = append(doc.keys, key(title))
	}
	for range words(d.Name) {
		doc.nameWords++
	}
	fields := slices.Concat([]string{d.Name, d.Text}, d.Titles, d.Keywords, d.Extra)
	doc.haystack = foldCase(strings.Join(fields, "\x00"))
	return doc
}

// Search returns the documents that hold any word of the query, a plural or
// singular of it, a word that it begins, or the whole query as a substring.
// The best come first and ties keep their order. A blank query finds nothing.
func (x *Index) Search(query string) []Hit {
	query = strings.TrimSpace(query)
	if query == "" {
		return nil
	}
	terms := queryWords(query)
	scores := make([]float64, len(x.docs))
	best := make([]float64, len(x.docs))
	for _, term := range terms {
		x.matchWord(term, best)
		for i, score := range best {
			scores[i] += score
		}
		clear(best)
	}

	var hits []Hit
	whole := phrase{text: query, folded: foldCase(query), key: key(query), words: len(terms)}
	for i, score := range scores {
		if score += whole.score(&x.docs[i]); score > 0 {
			hits = append(hits, Hit{i, score})
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index)
	})
	return hits
}

// matchWord sets best to each document's best score for one word of a query.
func (x *Index) matchWord(term string, best []float64) {
	credit := func(word string, likeness float64) {
		for _, p := range x.postings[word] {
			best[p.doc] = max(best[p.doc], likeness*x.docs[p.doc].weight(p.fields))
		}
	}
	credit(term, sameWord)
	for _, word := range x.forms[stem(term)] {
		credit(word, sameStem)
	}
	first, _ := slices.BinarySearch(x.words, term)
	for _, word := range x.words[first:] {
		if !strings.HasPrefix(word, term) {
			break
		}
		credit(word, wordPrefix)
	}
}
