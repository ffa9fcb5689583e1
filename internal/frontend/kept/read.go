package kept

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	// maxReply bounds a page with its note, for which noteRoom is enough.
	maxReply, noteRoom = 16 << 10, 512
	// minPage lets a reader get on, however low the limit.
	minPage = 128
	// margin is how much of a long line is shown on each side of a match.
	margin = 200
	// maxEcho bounds an argument that an error repeats.
	maxEcho = 200

	nextKey = "prime/nextOffset"
)

var errGone = errors.New("no result is kept under this resultId: it has expired, made room for newer ones, or was never yours. " +
	"The tool was not called again. Before you call it yourself, consider whether it changes anything")

// A Request asks for a part of a kept result.
type Request struct {
	ID string
	// Path chooses a part of the result's JSON. Offset and Find then apply to that part.
	Path string
	// Offset is the byte at which the page, or the search for Find, begins.
	Offset int64
	Find   string
}

// Read answers a request with a tool result of two blocks: the text that was asked
// for, and a note that says how to go on. Its errors are worded for a model.
func (s *Store) Read(client context.Context, r Request, limit int) (host.Result, error) {
	e := s.use(client, r.ID)
	if e == nil {
		return nil, errGone
	}
	room := max(min(limit, maxReply)-noteRoom, minPage)
	part := e.body()
	if r.Path != "" {
		text, err := e.at(r.Path, room/4)
		if err != nil {
			return nil, err
		}
		part = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
	}
	if r.Offset < 0 || r.Offset >= max(part.Size(), 1) {
		return nil, fmt.Errorf("offset %d is out of range: the text ends after %d bytes, and the first is at offset 0", r.Offset, part.Size())
	}

	read := page
	if r.Find != "" {
		read = matchingLines
	}
	found, err := read(part, r, room)
	if err != nil {
		return nil, err
	}
	meta := rawjson.Object{rawjson.NewMember(idKey, plainjson.Quote(r.ID))}
	if found.next < part.Size() {
		found.note += fmt.Sprintf(" For more, call again with offset %d.", found.next)
		meta = meta.With(nextKey, strconv.AppendInt(nil, found.next, 10))
	} else {
		found.note += " That is the end."
	}
	blocks := []string{textBlock(found.text), textBlock(found.note)}
	if found.text == "" {
		blocks = blocks[1:] // Some model APIs refuse an empty block.
	}
	return resultOf(blocks...).With("_meta", meta.Bytes()).Bytes(), nil
}

// An excerpt is what one request found, and the offset at which the next would go on.
type excerpt struct {
	text, note string
	next       int64
}

// load reads up to size bytes. It fails if the result is dropped meanwhile.
func load(part *io.SectionReader, offset, size int64) (string, error) {
	data := make([]byte, min(size, part.Size()-offset))
	if n, _ := part.ReadAt(data, offset); n < len(data) {
		return "", errGone
	}
	return rawjson.Text(data), nil
}

func page(part *io.SectionReader, r Request, room int) (excerpt, error) {
	// An offset inside a character moves back to its start.
	from := max(r.Offset-(utf8.UTFMax-1), 0)
	text, err := load(part, from, int64(room+2*utf8.UTFMax))
	if err != nil {
		return excerpt{}, err
	}
	start := characterStart(text, int(r.Offset-from))
	text, from = fitting(text[start:], room), from+int64(start)
	next := from + int64(len(text))
	return excerpt{text, fmt.Sprintf("Bytes %d to %d of %d.", from, next, part.Size()), next}, nil
}

func characterStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// matchingLines gives each line that holds r.Find, in any case, after its offset. Of
// a long line it gives what surrounds each match.
func matchingLines(part *io.SectionReader, r Request, room int) (excerpt, error) {
	text, err := load(part, 0, part.Size())
	if err != nil {
		return excerpt{}, err
	}
	haystack, needle := lower(text), lower(r.Find)
	reach := min(margin, room/4)
	var lines []string
	at := int(r.Offset)
	for {
		i := strings.Index(haystack[at:], needle)
		if i < 0 {
			at = len(text)
			break
		}
		match := at + i
		start, end := surroundings(text, match, match+len(needle), reach)
		line := fmt.Sprintf("%d: %s", start, text[start:end])
		shown := fitting(line, room)
		if len(shown) < len(line) && lines != nil {
			at = match
			break
		}
		lines, room = append(lines, shown), room-len(plainjson.Quote(shown))
		// A match that this line shows only in part gets a line of its own.
		at = max(match+len(needle), end-len(needle)+1)
	}
	note := "Each line that holds the text comes after its offset. A long line is cut to what surrounds the match."
	if lines == nil {
		note = fmt.Sprintf("No line holds the text, from offset %d on.", r.Offset)
	}
	return excerpt{strings.Join(lines, "\n"), note, int64(at)}, nil
}

// surroundings widens a range to its lines, by at most reach bytes on each side.
func surroundings(text string, from, to, reach int) (start, end int) {
	start = characterStart(text, max(from-reach, 0))
	start += strings.LastIndexByte(text[start:max(start, from)], '\n') + 1
	end = max(characterStart(text, min(to+reach, len(text))), to)
	if i := strings.IndexByte(text[to:end], '\n'); i >= 0 {
		end = to + i
	}
	return start, end
}

// lower changes the case of text and keeps every offset.
func lower(text string) string {
	lowered := []byte(text)
	for i, r := range text {
		if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == utf8.RuneLen(r) {
			utf8.EncodeRune(lowered[i:], small)
		}
	}
	return rawjson.Text(lowered)
}

// at returns the JSON at a path, or its text if that is a string. The path may start
// in the body, in the structured content or in the whole result.
func (e *entry) at(path string, room int) (string, error) {
	both, err := load(io.NewSectionReader(e.data, 0, int64(e.size)), 0, int64(e.size))
	if err != nil {
		return "", err
	}
	whole := gjson.Parse(both[e.bodySize:])
	var nearest gjson.Result
	missing := path
	for _, root := range []gjson.Result{parse(both[:e.bodySize]), whole.Get("structuredContent"), whole} {
		value, rest := follow(root, path)
		switch {
		case rest == "" && value.Type == gjson.String:
			return value.Str, nil
		case rest == "":
			return value.Raw, nil
		case !nearest.Exists() || len(rest) < len(missing):
			nearest, missing = value, rest
		}
	}
	if !nearest.Exists() {
		return "", errors.New("this result is not JSON, so it has no path. Use offset or find")
	}
	place := "The top"
	if walked := strings.TrimSuffix(strings.TrimSuffix(path, missing), "."); walked != "" {
		place = strconv.Quote(clip(walked, maxEcho))
	}
	return "", fmt.Errorf("there is nothing at the path %q. %s is %s. A path is keys and indexes, as in items.0.name",
		clip(path, maxEcho), place, clip(outline(nearest, 1), room))
}
