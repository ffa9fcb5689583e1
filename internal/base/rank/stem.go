package rank

import (
	"cmp"
	"slices"
	"strings"
)

// suffixes are the endings that English adds to a word without changing its
// subject. Of two that both fit, the longer comes first.
var suffixes = [...]string{"ization", "izing", "ized", "izer", "ize", "ation", "ating", "ated", "ator", "ate", "ment", "ing", "ion", "ied", "ed", "er", "or", "al", "e", "y"}

// root reduces a word to what its other forms share: creates, created and creation
// to "creat". It need not be a word.
func root(word string) string {
	const shortest = 4
	word = singular(word)
	for _, suffix := range suffixes {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= shortest {
			return rest
		}
	}
	// A short verb loses only its inflection: adding to add, saved and save to sav.
	for _, suffix := range [...]string{"ing", "ed", "e"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) == shortest-1 {
			return rest
		}
	}
	return word
}

// rootPrefix returns what every word with that root starts with: "cit" for city and cities.
func rootPrefix(root string) string { return cmp.Or(strings.TrimSuffix(root, "y"), root) }

func singular(word string) string {
	switch {
	case len(word) <= 3, strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"), word == "news":
		return word
	case strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	case strings.HasSuffix(word, "ie"): // So that movie goes with movies.
		return strings.TrimSuffix(word, "ie") + "y"
	case strings.HasSuffix(word, "uses"), strings.HasSuffix(word, "sses"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

// isStopWord reports whether a word of a request says nothing of its subject.
func isStopWord(word string) bool {
	switch word {
	case "about", "all", "any", "are", "as", "at", "be", "by", "can", "do", "how", "if", "into", "is", "it", "its", "like", "me",
		"s", "such", "that", "their", "them", "these", "this", "tool", "tools", "using", "what", "which", "you":
		return true
	}
	return isFiller(word)
}

// synonyms returns the roots of the other words that tools use for the same action or thing.
func synonyms(stem string) []string {
	for _, group := range [...]string{
		"get fetch retrieve",
		"create generate make",
		"write save",
		"delete remove",
		"search find",
		"update edit modify",
		"run execute",
		"directory folder",
		"image picture photo",
		"chart graph plot",
		"information info",
		"repository repo",
	} {
		roots := strings.Fields(group)
		for i, word := range roots {
			roots[i] = root(word)
		}
		if i := slices.Index(roots, stem); i >= 0 {
			return slices.Delete(roots, i, i+1)
		}
	}
	return nil
}
