package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/card"
)

// A format is a way in which call prints a result.
type format string

const (
	formatCard    format = "card"
	formatText    format = "text"
	formatContent format = "content"
	formatJSON    format = "json"
	formatHTML    format = "html"
)

func formatNames() []string {
	return []string{string(formatCard), string(formatText), string(formatContent), string(formatJSON), string(formatHTML)}
}

// chooseFormat reads --format. Without it, a terminal gets a card.
func chooseFormat(flag string, out *output, toFile bool) (format, error) {
	switch {
	case flag != "" && !slices.Contains(formatNames(), flag):
		return "", usagef("--format takes one of %s", strings.Join(formatNames(), ", "))
	case out.json && flag != "" && format(flag) != formatJSON:
		return "", usagef("--json and --format ask for different things")
	case out.json:
		return formatJSON, nil
	case flag != "":
		return format(flag), nil
	case out.tty && !toFile:
		return formatCard, nil
	default:
		return formatText, nil
	}
}

// result delivers the result of a finished call.
func (d *delivery) result(call card.Call, f format) error {
	result := host.Result(call.Result)
	switch {
	case f == formatJSON:
		return d.json(result)
	case f == formatHTML:
		return d.bytes([]byte(card.New(call).Page()))
	case f == formatCard:
		return cmp.Or(d.card(call), d.attach(attachments(result.Blocks())))
	case result.IsError():
		// Its text is the error's message, and no payload for the next program.
		return d.attach(attachments(result.Blocks()))
	default:
		return d.payload(result, f)
	}
}

func (d *delivery) card(call card.Call) error {
	if d.file != nil {
		return d.bytes([]byte(card.New(call).Terminal(proseWidth, false) + "\n"))
	}
	d.out.printf("%s\n", card.New(call).Terminal(min(d.out.width(), 2*proseWidth), d.out.color()))
	return nil
}

// payload gives the next program the part of a result that it most likely
// wants, or the whole result if no part will do.
func (d *delivery) payload(result host.Result, f format) error {
	blocks := result.Blocks()
	others := attachments(blocks)
	hasText := len(others) < len(blocks)
	structured := result.Structured()
	// Where there is no text, structured content is better than nothing.
	if hasText && structured != nil && (f == formatContent || card.WrapsText(result)) {
		structured = nil
	}

	if i := d.bestFor(others); i >= 0 && !outranks(structured != nil, hasText, others[i]) {
		chosen := others[i]
		others = slices.Delete(others, i, i+1)
		if structured != nil {
			others = append(others, jsonBlock("structured_content", string(structured)))
		}
		d.notes.noteAll(strings.TrimSpace(result.Text()))
		return cmp.Or(d.block(chosen), d.attach(others))
	}

	var err error
	onlyData := d.file != nil && len(blocks) > 0 && !hasText
	switch {
	case structured != nil:
		err = d.json(structured)
	case onlyData && len(others) == 1 && others[0].link == "":
		// The block is the whole result, whatever the file is called.
		return d.bytes(others[0].data)
	case onlyData && len(others) == 1:
		err = d.bytes(others[0].data)
	case onlyData, len(blocks) == 0 && !rawjson.View(result).Get("content").IsArray():
		err = d.json(result)
	default:
		if d.file != nil && mediaFamily(d.file.path) != "" && !strings.HasSuffix(d.file.path, ".svg") {
			d.notes.warn("the result has no " + mediaFamily(d.file.path) + ", so " + d.file.path + " gets its text")
		}
		err = d.text(result.Text())
	}
	return cmp.Or(err, d.attach(others))
}

// outranks reports whether the result's own JSON or text is of the same type as
// an attached block. A file named for that type then gets the result's own.
func outranks(hasStructured, hasText bool, b block) bool {
	return hasStructured && extension(b.mimeType) == "json" || hasText && strings.HasPrefix(b.mimeType, "text/plain")
}
