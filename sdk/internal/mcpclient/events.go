package mcpclient

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/base/lines"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	eventStreamType = "text/event-stream"
	messageEvent    = "message"
	endpointEvent   = "endpoint"
)

// A streamPosition is what it takes to resume an event stream.
type streamPosition struct {
	lastID string
	retry  time.Duration
}

type event struct {
	name string
	data []byte
	// oversized means that data holds only the two ends of a message.
	oversized bool
}

// messages returns the JSON-RPC messages in an event.
func (e event) messages() ([]jsonrpc.Message, error) {
	switch {
	case e.name != messageEvent:
		return nil, nil
	case e.oversized:
		return decodeOversized(e.data)
	}
	return decodeFrame(e.data), nil
}

// An eventReader reads server-sent events by the rules of the WHATWG HTML
// standard, with one exception. A whole JSON object with nothing behind it counts
// as an event, without its blank line. See the quirk "no blank line" in testserver.
type eventReader struct {
	lines    *lines.Reader
	position *streamPosition
	started  bool
	id       string // becomes position.lastID at the end of its event
}

func newEventReader(r io.Reader, position *streamPosition) *eventReader {
	in := lines.NewReader(r, maxLine, lines.Options{EndsAtCR: true, EndlessAfter: endlessLine})
	return &eventReader{lines: in, position: position, id: position.lastID}
}

// next returns the next event that has a data field.
func (r *eventReader) next() (event, error) {
	var name string
	var data []byte
	dataLines := 0
	dispatch := func() event {
		r.position.lastID = r.id
		return event{name: cmp.Or(name, messageEvent), data: data}
	}
	for {
		line, oversized, err := nextLine(r.lines)
		if !r.started {
			r.started = true
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		switch {
		case oversized:
			return event{name: cmp.Or(name, messageEvent), data: bytes.TrimPrefix(line, []byte("data:")), oversized: true}, nil
		case errors.Is(err, io.EOF) && rawjson.IsObject(data):
			return dispatch(), nil
		case err != nil:
			return event{}, err
		case len(line) == 0 && dataLines > 0:
			return dispatch(), nil
		case len(line) == 0:
			r.position.lastID, name = r.id, ""
			continue
		}

		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			if !bytes.Contains(value, []byte{0}) {
				r.id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.position.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if len(data)+len(value) > maxMessage {
				return event{}, tooLargeError()
			}
			dataLines++
			if dataLines > 1 {
				data = append(append(data, '\n'), value...)
				continue
			}
			data = value
			if r.lines.Idle() && rawjson.IsObject(data) {
				return dispatch(), nil
			}
		}
	}
}
