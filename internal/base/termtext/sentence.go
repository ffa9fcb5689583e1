package termtext

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// The patterns are compiled on first use, to add nothing to start-up.
var (
	// ornament is what may come before a sentence: emoji, the marks of a heading or a list,
	// a tag, or a label that says only that a description follows.
	ornament = pattern(`^(?:[\p{So}\p{Mn}\p{Cf}\s•#>]|[-*+=_]+(?:\s|$)|\d{1,2}[.)]\s|</?[\w-]+>|` +
		`(?i:purpose|description|summary|overview|what it does|use ?case|tool|用途|功能|描述)\s*(?:[:：]|$))+`)
	// purpose is the label under which HubSpot's server says what a tool does, often after other sections.
	purpose = pattern(`(?m)^[^\pL\n]*Purpose:`)
	// section begins another part of a description, even in the middle of a line.
	section = pattern(`\s(?:\p{So}\p{Mn}?\s*[\pL ]{1,30}|(?:Error |Success )?Responses?|Errors|Args|Arguments|Parameters|Params|` +
		`Returns?|Raises|Examples?|Usage|Notes?|IMPORTANT):|\s:(?:param|returns?)\b|</[\w-]+>$|</[\w-]+>\s*<`)
	// label begins a line that does not continue the one before it.
	label        = pattern(`^\p{Lu}[\pL ]{0,30}:(?:\s|$)`)
	abbreviation = pattern(`(?i)\b(?:e\.g|i\.e|vs|incl|approx|u\.s)\.$`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// FirstSentence shortens a description to one clean line: its first real sentence,
// without the headings before it or the sections after it.
func FirstSentence(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(Clean(text), "**", ""))
	if found := purpose().FindStringIndex(text); found != nil && ornament().MatchString(text) {
		text = text[found[1]:]
	}
	line := opening(text)
	line = line[:sentenceEnd(line)]
	if found := section().FindStringIndex(line); found != nil {
		line = line[:found[0]]
	}
	return line
}

// opening returns the first paragraph or list item, or else the first heading.
func opening(text string) string {
	var heading string
	var lines []string
	for line := range strings.Lines(text) {
		line = Line(line)
		bare := line[len(ornament().FindString(line)):]
		isLabel := label().MatchString(bare)
		isHeading := strings.HasPrefix(line, "#") || (isLabel && strings.HasSuffix(bare, ":") && strings.Count(bare, " ") < 2)
		switch {
		case lines != nil && (bare == "" || bare != line || isLabel):
			return strings.Join(lines, " ")
		case isHeading:
			heading = cmp.Or(heading, bare)
		case bare != "":
			lines = append(lines, bare)
		}
	}
	return cmp.Or(strings.Join(lines, " "), heading)
}

func sentenceEnd(line string) int {
	const longestAbbreviation = len(" approx.")
	for i, r := range line {
		end := i + utf8.RuneLen(r)
		switch r {
		case '。', '！', '？':
			return end
		case '.', '!', '?':
			rest, spaced := strings.CutPrefix(line[end:], " ")
			next, _ := utf8.DecodeRuneInString(rest)
			startsAnother := spaced && !unicode.IsLower(next) && next != '('
			if startsAnother && !abbreviation().MatchString(line[max(end-longestAbbreviation, 0):end]) {
				return end
			}
		}
	}
	return len(line)
}
