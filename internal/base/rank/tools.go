package rank

import (
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A Tool is the text of one tool that a search looks at.
type Tool struct {
	Name, Title, Description string
	// ArgumentNames and ArgumentText describe what it takes.
	ArgumentNames, ArgumentText []string
	// Choices are the values that its arguments list.
	Choices []string
	// ReadOnly is its server's hint.
	ReadOnly bool
}

type field uint8

const (
	nameField field = iota
	titleField
	summaryField
	descriptionField
	argumentNameField
	argumentTextField
	choiceField
	connectionField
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
	intents       []intent
}

// NewToolSet prepares the tools of a connection. The connection's name counts as
// part of every tool.
func NewToolSet(connection string, tools []Tool) *ToolSet {
	s := &ToolSet{}
	size := 0
	for _, tool := range tools {
		size += len(tool.Name) + len(tool.Title) + len(tool.Description) + len(connection) + int(toolFields)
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
		summary := summaryLength(tool.Description)
		addField(tool.Description[:summary])
		addField(tool.Description[summary:])
		addField(tool.ArgumentNames...)
		addField(tool.ArgumentText...)
		addField(tool.Choices...)
		addField(connection)
	}
	s.text = rawjson.Text(text)
	for i, tool := range tools {
		s.intents = append(s.intents, s.intentOf(i, tool.ReadOnly))
	}
	return s
}

// summaryLength roughly measures a description's first sentence, which says the most.
func summaryLength(description string) int {
	const shortest, longest = 24, 160 // A heading or "1." is shorter than the shortest.
	for i := shortest; i < len(description); i++ {
		switch c := description[i]; {
		case c == '\n', c == ' ' && (description[i-1] == '.' || i >= longest):
			return i
		}
	}
	return len(description)
}

// intentOf tells what a tool does by the first verb of its name, or else by how its description begins.
func (s *ToolSet) intentOf(tool int, readOnly bool) intent {
	if readOnly {
		return reads
	}
	intents := loadVocabulary().intents
	name, _ := s.field(tool, nameField)
	for word := range strings.FieldsSeq(name) {
		if found := intents[base(word)]; found != unknownIntent {
			return found
		}
	}
	summary, _ := s.field(tool, summaryField)
	first, _, _ := strings.Cut(summary, " ")
	return intents[base(first)]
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

// field returns the text of one field of a tool, and its number of words.
func (s *ToolSet) field(tool int, f field) (text string, length int32) {
	position, start := tool*int(toolFields)+int(f), int32(0)
	if position > 0 {
		start = s.ends[position-1]
	}
	return s.text[start:s.ends[position]], s.lengths[position]
}
