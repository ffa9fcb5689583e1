package card

import (
	"iter"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// What a card keeps of the text in a result.
const (
	maxLines     = 400
	maxLineBytes = 4 << 10
	maxTextBytes = 64 << 10
	maxIndent    = 20 // levels
)

// output is the beginning of a result, and the measure of all of it.
type output struct {
	blocks      []block
	moreBlocks  int
	total, kept extent
	imageBytes  int
}

// A block is either lines of text or an attachment with a caption.
type block struct {
	lines    []line
	isJSON   bool
	caption  string
	imageURL string
}

type line struct {
	text string // safe to print
	size int    // how many bytes of the result it stands for
}

type extent struct{ lines, bytes int }

func (e *extent) add(bytes int) {
	e.lines++
	e.bytes += bytes
}

func (o *output) addText(text string) {
	text = strings.TrimRightFunc(strings.TrimLeft(text, "\r\n"), unicode.IsSpace)
	if text == "" {
		return
	}
	b := block{isJSON: looksLikeJSON(text)}
	lines, clean := textLines(text), termtext.Clean
	if b.isJSON {
		lines, clean = jsonLines(text), readableJSON
	}
	for depth, source := range lines {
		o.total.add(len(source))
		if o.kept.lines >= maxLines || o.kept.bytes >= maxTextBytes {
			continue
		}
		head := prefix(source, maxLineBytes)
		shown := strings.Repeat("  ", min(depth, maxIndent)) + clean(head)
		if len(head) < len(source) {
			shown += "…"
		}
		b.lines = append(b.lines, line{strings.Clone(shown), len(head)})
		o.kept.add(len(head))
	}
	if len(b.lines) > 0 {
		o.blocks = append(o.blocks, b)
	}
}

// textLines has the shape of [jsonLines], with every line at depth zero.
func textLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for source := range strings.SplitSeq(text, "\n") {
			if !yield(0, source) {
				return
			}
		}
	}
}

// leftOut says how much of the result lies beyond what was shown, if any does.
func (o output) leftOut(shown extent, hiddenAttachments int) string {
	var parts []string
	switch lines, bytes := o.total.lines-shown.lines, o.total.bytes-shown.bytes; {
	case lines > 0:
		parts = append(parts, termtext.Count(lines, "more line")+" ("+formatSize(bytes)+")")
	case bytes > 0:
		parts = append(parts, formatSize(bytes)+" of long lines")
	}
	if blocks := o.moreBlocks + hiddenAttachments; blocks > 0 {
		parts = append(parts, termtext.Count(blocks, "more block"))
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, " and ") + " left out"
}
