package mcpclient

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// readEvents returns each event of a stream as name/id/data.
func readEvents(r io.Reader) (events []string) {
	var position streamPosition
	reader := newEventReader(r, &position)
	for {
		event, err := reader.next()
		if err != nil {
			return events
		}
		events = append(events, fmt.Sprintf("%s/%s/%s", event.name, position.lastID, event.data))
	}
}

// standardEvents is the oracle. It follows "Interpreting an event stream" in the
// HTML standard step by step, on the whole text, and shares no code with the reader.
func standardEvents(stream string) (events []string) {
	lines := regexp.MustCompile("\r\n|\r|\n").Split(strings.TrimPrefix(stream, "\uFEFF"), -1)
	var data, name, id string
	for _, line := range lines[:len(lines)-1] { // The last has no ending.
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if data != "" {
				events = append(events, cmp.Or(name, "message")+"/"+id+"/"+strings.TrimSuffix(data, "\n"))
			}
			data, name = "", ""
		case field == "event":
			name = value
		case field == "data":
			data += value + "\n"
		case field == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return events
}

var sampleStreams = map[string][]string{
	"\uFEFFdata: a\n\n\uFEFFdata: b\n\n":                  {"message//a"},
	"data: a\rdata:b\r\rdata:  c\r\n\r\n":                 {"message//a\nb", "message// c"},
	"event:\ndata: a\n\nevent: ping\n\ndata: b\n\n":       {"message//a", "message//b"},
	"data\n\ndata\ndata\n\ndata:\ndata: a\n\n":            {"message//", "message//\n", "message//\na"},
	"id: 1\n\nid: a\x00\ndata: a\n\nid\ndata: b\n\n":      {"message/1/a", "message//b"},
	": comment\nDATA: a\ndata : b\ndata: c\nevent: e\n\n": {"e//c"},
	"data: a\u2028b\u0085c\n\nid: 2\ndata: cut off\n":     {"message//a\u2028b\u0085c"},
	"data: " + strings.Repeat("x", 128<<10-7) + "\r\r":    {"message//" + strings.Repeat("x", 128<<10-7)},
}

func TestEventStream(t *testing.T) {
	for stream, want := range sampleStreams {
		if got := readEvents(strings.NewReader(stream)); !slices.Equal(got, want) {
			t.Errorf("%.80q gave %.80q, want %.80q", stream, got, want)
		}
	}
}

func FuzzEventStream(f *testing.F) {
	for stream := range sampleStreams {
		f.Add(stream[:min(len(stream), 200)])
	}
	f.Fuzz(func(t *testing.T, stream string) {
		// The reader departs from the standard only for a JSON object.
		stream = strings.ReplaceAll(stream, "{", "(")
		want := standardEvents(stream)
		for _, r := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got := readEvents(r); !slices.Equal(got, want) {
				t.Errorf("%q gave %q, want %q", stream, got, want)
			}
		}
	})
}

// stalled fails the test if it is read: a real stream would block there.
type stalled struct{ t *testing.T }

func (s stalled) Read([]byte) (int, error) {
	s.t.Error("the reader waited for more, with a whole event in hand")
	return 0, io.EOF
}

func TestEventIsDeliveredWithoutWaitingForMore(t *testing.T) {
	for _, stream := range []string{"data: {}\r\r", "data: {}\n", "data: {}\r\n", "data: {\ndata: }\r\n\r"} {
		event, err := newEventReader(io.MultiReader(strings.NewReader(stream), stalled{t}), &streamPosition{}).next()
		if err != nil || !strings.HasSuffix(string(event.data), "}") {
			t.Errorf("%q gave %q, %v", stream, event.data, err)
		}
	}
}

func TestPositionMovesOnlyAtTheEndOfAnEvent(t *testing.T) {
	var position streamPosition
	_, _ = newEventReader(strings.NewReader("id: 1\nretry: 500\n\nretry: +7\nretry: soon\nid: 2\ndata: cut"), &position).next()
	if want := (streamPosition{lastID: "1", retry: 500 * time.Millisecond}); position != want {
		t.Errorf("got %+v, want %+v", position, want)
	}
}
