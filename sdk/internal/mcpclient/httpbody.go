package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

var (
	errNoBody = errors.New("the response was empty")
	// errOlderTransport means that the server opened an HTTP+SSE session in answer to a POST.
	errOlderTransport = pb.Errorf(pb.Error_UNAVAILABLE, "the server speaks the older HTTP+SSE transport")
)

// A bodyFormat is what a response holds. The first bytes decide, and Content-Type
// only breaks a tie. See the quirks "events labelled as JSON" and "JSON labelled as
// events" in testserver.
type bodyFormat int

const (
	emptyBody bodyFormat = iota
	eventsBody
	jsonBody
	otherBody
)

// sniff returns the format of resp's body, and a reader for the whole of it.
func sniff(resp *http.Response) (bodyFormat, *bufio.Reader, error) {
	body := bufio.NewReader(resp.Body)
	labelledEvents := mediaType(resp) == eventStreamType
	for size := 1; ; size++ {
		head, err := body.Peek(size)
		text := bytes.TrimSpace(bytes.TrimPrefix(head, []byte(byteOrderMark)))
		switch {
		case errors.Is(err, io.EOF) && len(text) == 0:
			return emptyBody, body, nil
		case errors.Is(err, io.EOF), errors.Is(err, bufio.ErrBufferFull):
			return otherBody, body, nil
		case err != nil:
			return otherBody, body, err
		case len(text) == 0 || strings.HasPrefix(byteOrderMark, string(head)):
			continue
		case text[0] == '{' || text[0] == '[':
			return jsonBody, body, nil
		case labelledEvents || slices.Contains(eventFields, string(text)):
			return eventsBody, body, nil
		case len(text) >= len("retry:"):
			return otherBody, body, nil
		}
	}
}

var eventFields = []string{":", "data:", "event:", "id:", "retry:"}

// readBody gives the peer every message in resp, and says whether there was one.
// via is the request that resp belongs to, or nil. The error says why the body
// ended, and is a *pb.Error if asking for more of it would not help.
func (l *httpLink) readBody(resp *http.Response, via *request, position *streamPosition) (heard bool, err error) {
	defer resp.Body.Close()
	format, body, err := sniff(resp)
	switch {
	case err != nil:
		return false, err
	case format == emptyBody:
		return false, errNoBody
	case format == otherBody && resp.StatusCode == http.StatusAccepted:
		return false, errNoBody // A receipt, such as the word "Accepted".
	case format == eventsBody:
		return l.readEvents(newEventReader(body, position), via)
	}

	data, err := readAll(body, resp.ContentLength)
	if err != nil {
		return false, err
	}
	messages := decodeFrame(data)
	for _, msg := range messages {
		l.peer.receive(msg, via)
	}
	switch {
	case via != nil && via.isAnswered():
		return true, io.EOF
	case resp.StatusCode == http.StatusAccepted:
		return len(messages) > 0, errNoBody // A receipt says no more than silence.
	}
	return len(messages) > 0, notAReplyError(resp, data)
}

func (l *httpLink) readEvents(events *eventReader, via *request) (heard bool, err error) {
	var misnamed []byte
	for {
		event, err := events.next()
		if errors.Is(err, io.EOF) && via != nil {
			l.takeMisnamedReply(misnamed, via)
		}
		if err != nil {
			return heard, err
		}
		if event.name != messageEvent && bytes.Contains(event.data, []byte(`"jsonrpc"`)) {
			misnamed = event.data
		}
		if event.name == endpointEvent && via != nil && isHandshake(via.Method) {
			return heard, errOlderTransport
		}
		messages, err := event.messages()
		if err != nil {
			return heard, err
		}
		for _, msg := range messages {
			heard = true
			l.peer.receive(msg, via)
		}
	}
}

// takeMisnamedReply looks for r's reply in an event of another name than
// "message". Once the stream has ended with no other reply, it can mean nothing else.
// See the quirk "reply in an event of another name" in testserver.
func (l *httpLink) takeMisnamedReply(data []byte, r *request) {
	if data == nil || r.isAnswered() {
		return
	}
	for _, msg := range decodeFrame(data) {
		if reply, ok := msg.(*jsonrpc.Response); ok && requestNumber(reply.ID) == requestNumber(r.ID) {
			l.peer.receive(reply, r)
		}
	}
}

// readAll reads a body of the given length, which is negative if it is not known.
func readAll(body io.Reader, length int64) ([]byte, error) {
	if length > maxMessage {
		return nil, tooLargeError()
	}
	if length >= 0 {
		data := make([]byte, length)
		_, err := io.ReadFull(body, data)
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
	if len(data) > maxMessage {
		return nil, tooLargeError()
	}
	return data, err
}

func notAReplyError(resp *http.Response, body []byte) *pb.Error {
	e := malformedError(body)
	e.Message += fmt.Sprintf(" (HTTP %d, content type %q)", resp.StatusCode, mediaType(resp))
	if mediaType(resp) == "text/html" {
		e.Hint = "That is a web page. Check that the URL is the server's MCP endpoint."
	} else if len(body) <= errorBodyBytes {
		e.Detail = string(bytes.TrimSpace(body))
	}
	return e
}

func mediaType(resp *http.Response) string {
	label, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ",") // A proxy may repeat it.
	mediaType, _, _ := mime.ParseMediaType(label)
	return mediaType
}
