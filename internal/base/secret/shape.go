package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/camel"
)

// looksRandom tells a generated identifier from words. It is a UUID, or has a
// long run that is a jumble of letters and digits.
func looksRandom(s string) bool {
	const minLength = 20
	if len(s) < minLength || strings.ContainsAny(s, ".@${") {
		return false
	}
	if strings.Count(s, "-") >= 4 && uuid().MatchString(s) {
		return true
	}
	for run := range strings.FieldsFuncSeq(s, camel.IsSeparator) {
		if isJumble(run) {
			return true
		}
	}
	// Separators may cut a token into short runs.
	return digitChanges(s)+caseChanges(s) >= len(s)/4 && !isWordy(s)
}

// looksLikeToken is looksRandom for a whole value, which may also be base64 or
// have parts between dots. It must not take a path or a host name for one.
func looksLikeToken(s string) bool {
	const minBase64 = 32
	switch {
	case strings.ContainsFunc(s, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-+/=.~", r) }):
		return false
	case strings.Contains(s, "/"):
		return len(s) >= minBase64 && !strings.ContainsAny(s, "-_.~") && hasBothCases(s) && looksRandom(s) && !isWordy(s)
	case strings.Contains(s, "."):
		return hasBothCases(s) && slices.ContainsFunc(strings.Split(s, "."), looksRandom)
	}
	return looksRandom(s)
}

func hasBothCases(s string) bool { return strings.ToLower(s) != s && strings.ToUpper(s) != s }

var uuid = pattern(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// isJumble judges a run that has no separator. Words in camel case change case
// too, but less often.
func isJumble(run string) bool {
	const minLength, minDigitChanges = 16, 5
	if len(run) < minLength {
		return false
	}
	return digitChanges(run) >= minDigitChanges || digitChanges(run)+caseChanges(run) >= len(run)/4 && !isWordy(run)
}

// isWordy reports whether words make up at least two thirds of the letters in s.
func isWordy(s string) bool {
	letters, inWords := 0, 0
	for part := range camel.Words(s) {
		for word := range strings.FieldsFuncSeq(part, unicode.IsDigit) {
			letters += len(word)
			if isWord(word) {
				inWords += len(word)
			}
		}
	}
	return 3*inWords >= 2*letters
}

// isWord reports whether letters could be pronounced.
func isWord(letters string) bool {
	const minLength, lettersPerVowel = 3, 5
	vowels := 0
	for _, r := range letters {
		if strings.ContainsRune("aeiouyAEIOUY", r) {
			vowels++
		}
	}
	return len(letters) >= minLength && vowels*lettersPerVowel >= len(letters)
}

// digitChanges counts the moves between letters and digits.
func digitChanges(s string) int {
	return countPairs(s, func(a, b rune) bool {
		return unicode.IsDigit(a) && unicode.IsLetter(b) || unicode.IsLetter(a) && unicode.IsDigit(b)
	})
}

// caseChanges counts the moves from lower to upper case.
func caseChanges(s string) int {
	return countPairs(s, func(a, b rune) bool { return unicode.IsLower(a) && unicode.IsUpper(b) })
}

func countPairs(s string, matches func(a, b rune) bool) int {
	count, previous := 0, ' '
	for _, r := range s {
		if matches(previous, r) {
			count++
		}
		previous = r
	}
	return count
}

// MayBePassword catches a variable that nothing else gives away: a passphrase, or
// letters mixed with digits. It is too rough a guess to refuse a setting on, but a
// value that is kept out of the settings deserves the doubt.
func MayBePassword(name, value string) bool {
	const shortest, fewestWords, fewestChanges = 10, 5, 3
	if len(value) < shortest || strings.ContainsAny(value, " /.,:") || namesIdentifier(name) {
		return false
	}
	runs := strings.FieldsFunc(value, camel.IsSeparator)
	words := slices.DeleteFunc(runs, func(run string) bool { return strings.ContainsFunc(run, unicode.IsDigit) })
	return len(words) >= fewestWords || digitChanges(value) >= fewestChanges
}

// IsDistinctive reports whether ordinary text is unlikely to hold a secret by
// chance, as it would the password "database" or "read_only".
func IsDistinctive(value string) bool {
	const withNumber, phrase = 12, 16
	hasSymbol := strings.ContainsFunc(value, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-./ ", r) })
	switch {
	case len(value) < minLength:
		return false
	case hasSymbol || digitChanges(value) > 0 || !isWordy(value):
		return true
	case strings.ContainsFunc(value, unicode.IsDigit):
		return len(value) >= withNumber
	}
	return len(value) >= phrase
}
