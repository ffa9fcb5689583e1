package rank

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed vocabulary.txt
var vocabularyText string

// loadVocabulary parses the file when the first search needs it.
var loadVocabulary = sync.OnceValue(func() *vocabulary { return parseVocabulary(vocabularyText) })

// longestPhrase is the most words that an entry has.
const longestPhrase = 3

// An intent is what a query wants done, or what a tool does.
type intent uint8

const (
	unknownIntent intent = iota
	reads
	changes
	removes
)

// A vocabulary knows which words stand for which. Its keys come from [phraseKey].
type vocabulary struct {
	meanings map[string][]meaning
	intents  map[string]intent
}

// A meaning is a list of entries, as the file has it, that a phrase may stand for.
type meaning struct {
	entries string
	credit  float64
}

func parseVocabulary(text string) *vocabulary {
	v := &vocabulary{meanings: make(map[string][]meaning, len(text)/10), intents: map[string]intent{}}
	intents := map[string]intent{"@read": reads, "@change": changes, "@remove": removes}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if mark, entries, _ := strings.Cut(line, " "); intents[mark] != unknownIntent {
			for entry := range strings.SplitSeq(entries, ", ") {
				v.intents[phraseKey(strings.Split(entry, " "))] = intents[mark]
			}
			continue
		}
		entries, related, isOneWay := strings.Cut(line, " > ")
		m := meaning{entries, synonym}
		if isOneWay {
			m = meaning{related, relatedWord}
		}
		for entry := range strings.SplitSeq(entries, ", ") {
			key := phraseKey(strings.Split(entry, " "))
			v.meanings[key] = append(v.meanings[key], m)
		}
	}
	return v
}

// phraseKey is the same for every inflection of some words.
func phraseKey(words []string) string {
	key := base(words[0])
	for _, word := range words[1:] {
		key += " " + base(word)
	}
	return key
}

// intentOf returns the intent of the first phrase in words that has one.
func (v *vocabulary) intentOf(words []string) intent {
	for i := range words {
		for length := min(longestPhrase, len(words)-i); length > 0; length-- {
			if found := v.intents[phraseKey(words[i:i+length])]; found != unknownIntent {
				return found
			}
		}
	}
	return unknownIntent
}
