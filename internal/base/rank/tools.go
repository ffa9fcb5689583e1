package rank

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A Tool is the text of one tool that a search looks at.
type Tool struct {
	Name, Title, Description string
	// ArgumentNames and ArgumentText describe what it takes.
	ArgumentNames, ArgumentText []string
}

type field int

const (
	nameField field = iota
	titleField
	descriptionField
	argumentNameField
	argumentTextField
	toolFields
)

// A ToolSet is the tools of one connection, ready to be searched. It is
// immutable, and safe for concurrent searches.
//
// It has no index of words: most sets are built for a single search, and scanning
// their text costs less than building one would.
type ToolSet struct {
	// text holds every field of every tool as folded words, each followed by a space.
	text string
	// ends has the end of each field in text, and lengths its number of words.
	ends, lengths []int32
	names         []string
	connection    []string
}

// NewToolSet prepares the tools of a connection. The connection's name counts as
// part of every tool.
func NewToolSet(connection string, tools []Tool) *ToolSet {
	s := &ToolSet{connection: slices.Collect(words(connection))}
	size := 0
	for _, tool := range tools {
		size += len(tool.Name) + len(tool.Title) + len(tool.Description) + int(toolFields)
		for i := range tool.ArgumentNames {
			size += len(tool.ArgumentNames[i]) + 1
		}
		for i := range tool.ArgumentText {
			size += len(tool.ArgumentText[i]) + 1
		}
	}
	text := make([]byte, 0, size)
	fields := len(tools) * int(toolFields)
	s.ends, s.lengths = make([]int32, 0, fields), make([]int32, 0, fields)
	addField := func(parts ...string) {
		length := 0
		for _, part := range parts {
			var added int
			text, added = appendWords(text, part)
			length += added
		}
		s.ends, s.lengths = append(s.ends, int32(len(text))), append(s.lengths, int32(length))
	}
	for _, tool := range tools {
		s.names = append(s.names, tool.Name)
		addField(tool.Name)
		addField(tool.Title)
		addField(tool.Description)
		addField(tool.ArgumentNames...)
		addField(tool.ArgumentText...)
	}
	s.text = rawjson.Text(text)
	return s
}

// appendWords appends the [words] of s, and counts them. Most words are plain
// ASCII with no capital past the first letter, and need only be copied.
func appendWords(text []byte, s string) (_ []byte, count int) {
	for i := 0; i < len(s); i++ {
		if !isWordByte(s[i]) {
			continue
		}
		start, written := i, len(text)
		if s[i] < utf8.RuneSelf {
			const lowerCaseBit = 0x20 // Digits have it too.
			text = append(text, s[i]|lowerCaseBit)
			for i++; i < len(s) && isLowerOrDigit(s[i]); i++ {
				text = append(text, s[i])
			}
		}
		if i == len(s) || !isWordByte(s[i]) {
			text = append(text, ' ')
			count++
			continue
		}
		for i < len(s) && isWordByte(s[i]) {
			i++
		}
		var added int
		text, added = appendSplit(text[:written], s[start:i])
		count += added
	}
	return text, count
}

func appendSplit(text []byte, run string) (_ []byte, count int) {
	for word := range words(run) {
		text = append(append(text, word...), ' ')
		count++
	}
	return text, count
}

func isLowerOrDigit(b byte) bool { return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return isLowerOrDigit(b) || 'A' <= b && b <= 'Z' || b >= utf8.RuneSelf }

// scan calls found for each place where needle occurs, with its tool, its field,
// whether a word starts there, and the text from there to the end of the word.
func (s *ToolSet) scan(needle string, found func(tool int, f field, startsWord bool, word string)) {
	position := 0
	for at := 0; ; {
		i := strings.Index(s.text[at:], needle)
		if i < 0 {
			return
		}
		start := at + i
		at = start + len(needle) + strings.IndexByte(s.text[start+len(needle):], ' ')
		for int(s.ends[position]) <= start {
			position++
		}
		found(position/int(toolFields), field(position)%toolFields, start == 0 || s.text[start-1] == ' ', s.text[start:at])
	}
}

func (s *ToolSet) length(tool int, f field) float64 {
	return float64(s.lengths[tool*int(toolFields)+int(f)])
}
