package params

import "strings"

// A Form is how a [Word] gives its value.
type Form int

// The forms.
const (
	Text Form = iota // name=text
	JSON             // name:=JSON
	File             // name@=path
)

// A Word is one name and value from a command line.
type Word struct {
	Name  string
	Form  Form
	Value string
}

// ParseWord splits name=text, name:=JSON or name@=path.
func ParseWord(word string) (Word, bool) {
	name, value, ok := strings.Cut(word, "=")
	w := Word{name, Text, value}
	if name, found := strings.CutSuffix(name, ":"); found {
		w = Word{name, JSON, value}
	} else if name, found := strings.CutSuffix(name, "@"); found {
		w = Word{name, File, value}
	}
	return w, ok && w.Name != ""
}

// maxPath is how many dots of a name can lead into nested objects.
const maxPath = 32

// Path splits a word's name into the members that it leads through. A dot leads
// into an object that the schema declares, unless the schema declares the name
// with its dot: buyer.age is the member age of buyer, or else itself.
func (s Schema) Path(name string) []string {
	var path []string
	for len(path) < maxPath {
		if _, declared := s.Property(name); declared {
			break
		}
		head, inner := s.enclosingMember(name)
		if head == "" {
			break
		}
		path = append(path, head)
		s, name = inner, name[len(head)+1:]
	}
	return append(path, name)
}

// enclosingMember returns the longest declared object whose name and a dot begin name.
func (s Schema) enclosingMember(name string) (head string, schema Schema) {
	parts := strings.SplitN(name, ".", maxPath)
	for n := len(parts) - 1; n > 0; n-- {
		head = strings.Join(parts[:n], ".")
		member, declared := s.Property(head)
		if declared && len(name) > len(head)+1 && (member.Allows("object") || member.isOpen()) {
			return head, member
		}
	}
	return "", Schema{}
}

// At returns the schema of what a word's name gives, through any nested objects.
func (s Schema) At(name string) Schema {
	for _, step := range s.Path(name) {
		s = s.Member(step)
	}
	return s
}
