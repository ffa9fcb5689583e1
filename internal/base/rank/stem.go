package rank

import (
	"cmp"
	"strings"
)

// suffixes are the endings that English adds to a word without changing its
// subject, as [base] leaves them. Of two that both fit, the longer comes first.
var suffixes = [...]string{"ization", "izer", "iz", "ation", "ator", "at", "ment", "ion", "er", "or", "al", "y"}

// base reduces a word to what its inflections share: creates, created and creating
// to "creat". It need not be a word.
func base(word string) string {
	const shortest = 3
	word = singular(word)
	if len(word) <= shortest {
		return word
	}
	switch word[len(word)-1] {
	case 'e':
		return word[:len(word)-1]
	case 'd':
		if rest, ok := strings.CutSuffix(word, "ied"); ok && len(rest) >= shortest {
			return rest + "y"
		}
		if rest, ok := strings.CutSuffix(word, "ed"); ok && len(rest) >= shortest && !strings.HasSuffix(rest, "e") {
			return undoubled(rest)
		}
	case 'g':
		// A setting is not a way to set, nor a rating a rate.
		if rest, ok := strings.CutSuffix(word, "ing"); ok && len(rest) >= shortest && word != "setting" && word != "rating" {
			return undoubled(rest)
		}
	}
	return word
}

// undoubled takes the second consonant off the stems of "running" and "committed".
func undoubled(stem string) string {
	if last := len(stem) - 1; stem[last] == stem[last-1] && strings.IndexByte("gmnprt", stem[last]) >= 0 {
		return stem[:last]
	}
	return stem
}

// root reduces a word to what its whole family shares: validate, validator and
// validation to "valid".
func root(word string) string {
	const shortest = 4
	word = base(word)
	for _, suffix := range suffixes {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= shortest {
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
	case strings.HasSuffix(word, "ies") && len(word) > len("ties"):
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
		"s", "such", "that", "their", "them", "these", "this", "tool", "tools", "using", "what", "which", "you",
		"am", "did", "does", "has", "have", "need", "our", "please", "some", "someone", "something", "there", "want", "was", "we", "were",
		"when", "where", "who", "why", "your":
		return true
	}
	return isFiller(word)
}
