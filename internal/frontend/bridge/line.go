package bridge

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/system"
)

// bufferSize is what a pipe holds.
const bufferSize = 64 << 10

// A line is a message to be written: raw JSON that is only passed on, between
// a head and a tail of our own.
type line struct {
	head string
	raw  []json.RawMessage // separated by commas
	tail string
	// exact is set if the line breaks in raw have to be recoverable.
	exact bool
}

const (
	envelopeStart = `{"jsonrpc":"2.0",`
	replyStart    = envelopeStart + `"id":`
	resultStart   = `,"result":`
)

type list = []json.RawMessage

// resultLine passes on what a server sent as it is, and encodes any other result.
func resultLine(to id, result any) line {
	head := replyStart + string(to) + resultStart
	switch result := result.(type) {
	case []json.RawMessage:
		return arrayMember(head, result)
	case []host.Tool:
		return arrayMember(head, result)
	case json.RawMessage:
		return lastMember(head, result)
	case host.Result:
		return lastMember(head, json.RawMessage(result))
	case host.Tool:
		return lastMember(head, json.RawMessage(result))
	}
	return lastMember(head, marshal(result))
}

func arrayMember[T ~[]byte](head string, items []T) line {
	raw := make(list, len(items))
	for i, item := range items {
		raw[i] = json.RawMessage(item)
	}
	return line{head: head + "[", raw: raw, tail: "]}"}
}

func errorLine(to id, err error) line {
	f := asFailure(err)
	if data := f.Data.RPCData; len(data) > 0 && !json.Valid(data) {
		f = asFailure(errors.New(f.Message)) // A client would wait for ever after an error that is null.
	}
	return lastMember(replyStart+string(marshal(to))+`,"error":`, marshal(f))
}

// requestLine is a notification if it has no id.
func requestLine(i id, method string, params any) line {
	head := envelopeStart
	if i != "" {
		head = replyStart + string(i) + ","
	}
	return lastMember(head+`"method":"`+method+`","params":`, marshal(params))
}

func lastMember(head string, value json.RawMessage) line {
	return line{head: head, raw: list{value}, tail: "}"}
}

// writeTo leaves any error for Flush to report. A small line is gathered for
// one system call, and the bulk of a large one bypasses the buffer.
func (l line) writeTo(w *bufio.Writer) {
	_, _ = w.WriteString(l.head)
	size := 0
	for i, raw := range l.raw {
		size += len(raw)
		if i > 0 {
			_ = w.WriteByte(',')
		}
		// The client reads one block while the next is searched.
		for block := range slices.Chunk(raw, 2*bufferSize) {
			writeUnbroken(w, block, "\n\r", l.exact)
		}
	}
	_, _ = w.WriteString(l.tail)
	_ = w.WriteByte('\n')
	system.ReleaseMemoryAfter(size)
}

// writeUnbroken writes raw, replacing each byte that is in breaks. In valid JSON
// these can only be white space. Searching for one byte at a time is far quicker
// than searching for any of them.
func writeUnbroken(w *bufio.Writer, raw []byte, breaks string, exact bool) {
	if breaks == "" {
		_, _ = w.Write(raw)
		return
	}
	standIn := " "
	if exact && breaks[0] == '\n' {
		standIn = exactLF
	} else if exact {
		standIn = exactCR
	}
	for more := true; more; {
		var part []byte
		part, raw, more = bytes.Cut(raw, []byte{breaks[0]})
		writeUnbroken(w, part, breaks[1:], exact)
		if more {
			_, _ = w.WriteString(standIn)
		}
	}
}

// White space that stands for a line break, for a client that wants them back.
const exactLF, exactCR = "\r ", "\r\t"

func restoreBreaks(raw []byte) []byte {
	if bytes.IndexByte(raw, '\r') < 0 {
		return raw
	}
	raw = bytes.ReplaceAll(raw, []byte(exactLF), []byte("\n"))
	return bytes.ReplaceAll(raw, []byte(exactCR), []byte("\r"))
}

// marshal encodes one of our own values.
func marshal(value any) json.RawMessage {
	raw, err := plainjson.Marshal(value)
	if err != nil {
		return json.RawMessage("null") // A raw member that a plugin mangled.
	}
	return raw
}
