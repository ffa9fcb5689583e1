package mcpclient

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"
)

const eventStreamType = "text/event-stream"

// A streamPosition is what it takes to resume an event stream.
type streamPosition struct {
	lastID string
	retry  time.Duration
}

// An eventReader reads server-sent events.
type eventReader struct {
	lines lineReader
	*streamPosition
}

func newEventReader(r io.Reader, position *streamPosition) eventReader {
	return eventReader{newLineReader(r), position}
}

// next returns the next event that has data. An unnamed one is a "message".
// Of an event over the limit it returns only the ends, with errLongLine.
func (r eventReader) next() (name string, data []byte, err error) {
	name, id := "message", r.lastID
	for {
		line, err := r.lines.next()
		if errors.Is(err, errLongLine) {
			return name, bytes.TrimPrefix(line, []byte("data:")), err
		}
		if err != nil {
			// A server may close right after its last line, with no blank one.
			if errors.Is(err, io.EOF) && decode(data) != nil {
				return name, data, nil
			}
			return "", nil, err
		}
		if len(line) == 0 {
			if r.lastID = id; len(data) > 0 {
				return name, data, nil
			}
			name = "message"
			continue
		}

		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if len(data)+len(value) > maxMessage {
				return "", nil, tooLargeError()
			}
			if len(data) == 0 {
				data = value
			} else {
				data = append(append(data, '\n'), value...)
			}
		}
	}
}

func mediaType(resp *http.Response) string {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return mediaType
}
