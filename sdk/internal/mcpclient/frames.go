package mcpclient

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const byteOrderMark = "\uFEFF"

// decodeFrame returns the messages in one frame: a line on stdout, the data of
// an event, or an HTTP body. Every transport reads the server through it.
//
// A frame may hold one message, a batch, or several of those in a row, with
// stray text around them. A reply that cannot be read comes back as an error
// under its id, so that its request does not wait in vain.
func decodeFrame(frame []byte) []jsonrpc.Message {
	frame = bytes.TrimPrefix(frame, []byte(byteOrderMark))
	if messages, valid := decodeValue(frame); valid {
		return messages
	}
	frame = skipStrayText(frame)
	var messages []jsonrpc.Message
	for decoder := json.NewDecoder(bytes.NewReader(frame)); ; {
		rest := frame[decoder.InputOffset():]
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			if id, ok := replyID(rest); ok {
				messages = append(messages, &jsonrpc.Response{ID: id, Error: malformedError(rest)})
			}
			return messages
		}
		found, _ := decodeValue(value)
		messages = append(messages, found...)
	}
}

// decodeValue returns the messages in one JSON value, which may be a batch.
func decodeValue(value []byte) (messages []jsonrpc.Message, valid bool) {
	members, valid := rawjson.Scan(value)
	envelopes := []rawjson.Object{members}
	if valid && rawjson.View(value).IsArray() {
		for _, item := range rawjson.View(value).ForEach {
			envelopes = append(envelopes, rawjson.ParseObject(rawjson.Bytes(item)))
		}
	}
	for _, envelope := range envelopes {
		if msg := decodeEnvelope(envelope); msg != nil {
			messages = append(messages, msg)
		}
	}
	return messages, valid
}

// decodeOversized fails the request that an oversized message answers, given
// the message's two ends. If it cannot tell which, the stream has to fail.
func decodeOversized(edges []byte) ([]jsonrpc.Message, error) {
	if id, ok := replyID(edges); ok {
		return []jsonrpc.Message{&jsonrpc.Response{ID: id, Error: tooLargeError()}}, nil
	}
	return nil, tooLargeError()
}

// terminalCode matches an escape sequence or a control character.
var terminalCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[ -/]*[0-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x{feff}]`)
})

// skipStrayText drops what a server printed, with no newline, before a message:
// terminal codes, a progress bar, or words such as "Loading...".
//
// It returns nothing for a log line such as `sent: {...}`. That quotes a message,
// which may be ours, or a third party's with an id that we also use.
func skipStrayText(frame []byte) []byte {
	start := bytes.Index(frame, []byte(`{"`))
	if start < 0 || bytes.HasPrefix(bytes.TrimSpace(frame), []byte("{")) {
		return frame
	}
	if start > 0 && frame[start-1] == '[' {
		start--
	}
	text := terminalCode().ReplaceAll(frame[:start], nil)
	text = text[bytes.LastIndexAny(text, "\r\n")+1:]
	if isLogLabel(string(text)) {
		return nil
	}
	return frame[start:]
}

func isLogLabel(text string) bool {
	words := strings.TrimSpace(text)
	if words == "" || strings.HasSuffix(words, "...") || strings.HasSuffix(words, "…") {
		return false
	}
	return strings.ContainsAny(text[len(text)-1:], " \t:=<>|,([]'\"`")
}

// A messageQueue hands out the messages of each frame one at a time.
type messageQueue []jsonrpc.Message

func (q *messageQueue) next(readFrame func() ([]jsonrpc.Message, error)) (jsonrpc.Message, error) {
	for len(*q) == 0 {
		messages, err := readFrame()
		if err != nil {
			return nil, err
		}
		*q = messages
	}
	msg := (*q)[0]
	(*q)[0] = nil // It may be large, and the next frame far off.
	*q = (*q)[1:]
	return msg, nil
}
