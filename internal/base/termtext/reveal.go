package termtext

import (
	"fmt"
	"strings"
	"unicode"
)

// Reveal returns one line in which every character can be seen, for a person who
// has to judge it. It spells out a run of Unicode tag characters, which stand for
// ASCII, and writes any other invisible character as its code.
func Reveal(s string) string {
	const firstTag, lastTag = 0xE0020, 0xE007E
	var out strings.Builder
	inTags := false
	for _, r := range s {
		isTag := firstTag <= r && r <= lastTag
		if isTag && !inTags {
			out.WriteString("⟦hidden: ")
		} else if !isTag && inTags {
			out.WriteString("⟧")
		}
		inTags = isTag
		switch {
		case isTag:
			out.WriteRune(r - firstTag + ' ')
		case !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			fmt.Fprintf(&out, "⟦%U⟧", r)
		default:
			out.WriteRune(r)
		}
	}
	if inTags {
		out.WriteString("⟧")
	}
	return out.String()
}
