package card

import (
	"cmp"
	"slices"
	"strings"
)

// An action is what a tool's name says that it does.
type action struct {
	verbs  []string // "list", or "create", "or", "update"
	object string
}

func (a action) phrase(t tense) string {
	words := slices.Clone(a.verbs)
	for i := 0; i < len(words); i += 2 {
		words[i], _ = conjugate(words[i], t)
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + a.object)
}

func parseAction(connection, tool string) action {
	words := splitWords(tool)
	var service string
	for len(words) > 1 && isQualifier(words[0], connection) {
		if !namespaces.has(words[0]) {
			service = words[0]
		}
		words = words[1:]
	}
	start := findVerb(words)
	if start < 0 {
		return action{verbs: []string{"call"}, object: cmp.Or(tool, "tool")}
	}
	end := start + 1
	for end+1 < len(words) && (words[end] == "and" || words[end] == "or") && isVerb(words[end+1]) {
		end += 2
	}

	object := words[end:]
	if len(object) == 0 || prepositions.has(object[0]) {
		object = slices.Concat(words[:start], object) // issues_list, repos.listForOrg
	}
	if len(object) == 0 && service != "" && (words[start] == "search" || words[start] == "query") {
		object = []string{service}
	}
	for i, word := range object {
		object[i] = spell(word)
	}
	return action{verbs: words[start:end], object: strings.Join(object, " ")}
}

// isQualifier reports whether a leading word says whose tool this is, not what it does.
func isQualifier(word, connection string) bool {
	_, isService := services.spelling(word)
	return isService || namespaces.has(word) || slices.Contains(splitWords(connection), word) && !isVerb(word)
}

func findVerb(words []string) int {
	first, last := slices.IndexFunc(words, isVerb), len(words)-1
	switch {
	case first < 0 || hedges.has(words[0]):
		return -1
	case nounLikeVerbs.has(words[first]) && closingVerbs.has(words[last]) && !slices.ContainsFunc(words[first:], isLinkWord):
		return last
	default:
		return first
	}
}

func isLinkWord(word string) bool { return word == "and" || word == "or" || prepositions.has(word) }

func isVerb(word string) bool {
	_, ok := conjugate(word, infinitive)
	return ok
}
