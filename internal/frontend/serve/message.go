package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// maxExactNumber is the largest whole number that a float64 tells from its neighbours.
const maxExactNumber = 1<<53 - 1

// A message is one JSON-RPC message from a client. Its parts share the memory that was read.
type message struct {
	id     gjson.Result
	method string
	params rawjson.Object
	// result or refusal is set in the answer to a request of ours.
	result, refusal []byte
}

// parseMessage returns at least the id, whatever the error.
func parseMessage(members rawjson.Object) (*message, error) {
	m := &message{
		id:      rawjson.View(members.Get("id")),
		method:  rawjson.View(members.Get("method")).Str,
		params:  rawjson.ParseObject(members.Get("params")),
		result:  members.Get("result"),
		refusal: members.Get("error"),
	}
	isAnswer := m.result != nil || m.refusal != nil
	switch {
	case len(members) == 0:
		return m, errors.New("a message must be a JSON object")
	case rawjson.View(members.Get("jsonrpc")).Str != "2.0":
		return m, errors.New(`a message must have "jsonrpc":"2.0"`)
	case m.method == "" && !isAnswer:
		return m, errors.New("a request must name its method")
	case m.method != "" && m.id.Exists() && idKey(m.id) == "":
		return m, errors.New("the id must be a string, or a whole number that fits in 64 bits; nothing was sent")
	}
	return m, nil
}

// idKey is the same for all the ways to write one id. It is empty for what MCP allows as none.
func idKey(id gjson.Result) string {
	switch id.Type {
	case gjson.String:
		return `"` + id.Str
	case gjson.Number:
		_, err := strconv.ParseInt(id.Raw, 10, 64)
		if isWhole := id.Num == math.Trunc(id.Num) && math.Abs(id.Num) <= maxExactNumber; err == nil || isWhole {
			return strconv.FormatInt(id.Int(), 10)
		}
	}
	return ""
}

// A reply is what a client gets for a message or a batch. It has no data if that is nothing.
type reply struct {
	data []byte
	// status goes with it over HTTP.
	status int
}

var accepted = reply{status: http.StatusAccepted}

func resultReply(id gjson.Result, result []byte) reply {
	return reply{oneLine(slices.Concat([]byte(`{"jsonrpc":"2.0","id":`+id.Raw+`,"result":`), result, []byte("}"))), http.StatusOK}
}

// errorReply answers under id, if that is one.
func errorReply(id gjson.Result, status int, failure *jsonrpc.Error) reply {
	text := "null"
	if (id.Type == gjson.String || id.Type == gjson.Number) && gjson.Valid(id.Raw) {
		text = id.Raw
	}
	encoded, _ := plainjson.Marshal(failure) // The host has checked its data.
	return reply{slices.Concat([]byte(`{"jsonrpc":"2.0","id":`+text+`,"error":`), encoded, []byte("}")), status}
}

// invalid refuses a message that is not fit to be a request.
func invalid(id gjson.Result, format string, args ...any) reply {
	return errorReply(id, http.StatusBadRequest, rpcErrorf(jsonrpc.CodeInvalidRequest, format, args...))
}

func rpcErrorf(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// outgoing is a request of ours, or a notification if id is empty. params may be nil.
func outgoing(id, method string, params []byte) []byte {
	m := rawjson.Object{}.With("jsonrpc", []byte(`"2.0"`))
	if id != "" {
		m = m.With("id", []byte(id))
	}
	m = m.With("method", plainjson.Quote(method))
	if len(params) > 0 {
		m = m.With("params", params)
	}
	return oneLine(m.Bytes())
}

// oneLine drops the white space of a message that has line breaks, which neither transport can carry.
func oneLine(data []byte) []byte {
	if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	var compacted bytes.Buffer
	_ = json.Compact(&compacted, data) // It is valid.
	return compacted.Bytes()
}

func arrayOf[T ~[]byte](items []T) []byte {
	array := []byte("[")
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}

// without returns a copy of an object that lacks the named members.
func without(object rawjson.Object, names ...string) rawjson.Object {
	return slices.DeleteFunc(slices.Clone(object), func(m rawjson.Member) bool { return slices.Contains(names, m.Name) })
}
