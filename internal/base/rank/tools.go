package rank

import (
	"slices"
	"strings"
	"unicode/utf8"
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
	var text []byte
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
	s.text = string(text)
	return s
}

// appendWords appends the [words] of s, and counts them. Most words are plain
// ASCII with no capital past the first letter, and need only be copied.
func appendWords(text []byte, s string) (_ []byte, count int) {
	for i := 0; i < len(s); i++ {
		start, plain := i, true
		for ; i < len(s) && isWordByte(s[i]); i++ {
			plain = plain && s[i] < utf8.RuneSelf && (i == start || s[i] < 'A' || s[i] > 'Z')
		}
		switch {
		case i == start:
		case plain:
			const lowerCaseBit = 0x20 // Digits have it too.
			text = append(append(append(text, s[start]|lowerCaseBit), s[start+1:i]...), ' ')
			count++
		default:
			for word := range words(s[start:i]) {
				text = append(append(text, word...), ' ')
				count++
			}
		}
	}
	return text, count
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b >= utf8.RuneSelf
}

// scan calls found for each place where needle occurs, with its tool, its field,
// whether a word starts there, and the text from there to the end of the word.
func (s *ToolSet) scan(needle string, found func(tool int, f field, startsWord bool, word string)) {
	for at := 0; ; {
		i := strings.Index(s.text[at:], needle)
		if i < 0 {
			return
		}
		start := at + i
		at = start + len(needle) + strings.IndexByte(s.text[start+len(needle):], ' ')
		position, _ := slices.BinarySearch(s.ends, int32(start)+1)
		found(position/int(toolFields), field(position)%toolFields, start == 0 || s.text[start-1] == ' ', s.text[start:at])
	}
}

func (s *ToolSet) length(tool int, f field) float64 {
	return float64(s.lengths[tool*int(toolFields)+int(f)])
}
