package mcpclient

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/sdk/internal/handshake"
	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

const maxMessage = handshake.MaxMessageBytes

// decode returns the JSON-RPC message in data, or nil if there is none. Unlike
// go-sdk's decoder it shares data's memory, and accepts an error with no id.
func decode(data []byte) jsonrpc.Message {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !rawjson.IsObject(data) {
		return nil
	}
	var version, id, method, params, result, failure gjson.Result
	for key, value := range rawjson.View(data).ForEach {
		switch key.Str {
		case "jsonrpc":
			version = value
		case "id":
			id = value
		case "method":
			method = value
		case "params":
			params = value
		case "result":
			result = value
		case "error":
			failure = value
		}
	}
	switch {
	case version.Str != "2.0":
		return nil
	case method.Type == gjson.String:
		return &jsonrpc.Request{ID: makeID(id), Method: method.Str, Params: rawjson.Bytes(params)}
	case failure.IsObject():
		return &jsonrpc.Response{ID: makeID(id), Error: &jsonrpc.Error{
			Code:    failure.Get("code").Int(),
			Message: failure.Get("message").String(),
			Data:    rawjson.Bytes(failure.Get("data")),
		}}
	case id.Exists():
		return &jsonrpc.Response{ID: makeID(id), Result: rawjson.Bytes(result)}
	}
	return nil
}

// encodeLine is go-sdk's encoding and a newline, without its two passes over a
// request's params. They are valid JSON, so a line break in them is white space.
func encodeLine(msg jsonrpc.Message) ([]byte, error) {
	req, ok := msg.(*jsonrpc.Request)
	if !ok || req.Params == nil {
		data, err := jsonrpc.EncodeMessage(msg)
		return append(data, '\n'), err
	}
	head, err := jsonrpc.EncodeMessage(&jsonrpc.Request{ID: req.ID, Method: req.Method})
	line := slices.Concat(bytes.TrimSuffix(head, []byte("}")), []byte(`,"params":`), req.Params, []byte("}\n"))
	for i, b := range line[:len(line)-1] {
		if b == '\n' || b == '\r' {
			line[i] = ' '
		}
	}
	return line, err
}

func makeID(value gjson.Result) jsonrpc.ID {
	raw := value.Value()
	if value.Type == gjson.Number {
		raw = json.Number(value.Raw)
	}
	id, _ := jsonrpc.MakeID(raw) // An id of another type counts as none.
	return id
}

// The id of a reply stands before or after its result, beside "jsonrpc".
var idAtEdge = sync.OnceValue(func() *regexp.Regexp {
	const version, id = `"jsonrpc"\s*:\s*"2\.0"`, `"id"\s*:\s*(\d+)`
	return regexp.MustCompile(`^\s*\{\s*(?:` + version + `\s*,\s*)?` + id + `\s*,\s*(?:` + version + `\s*,\s*)?"(?:result|error)"` +
		`|,\s*` + id + `\s*(?:,\s*` + version + `\s*)?\}\s*$`)
})

// edgeBytes is how much of each end of a message replyID looks at.
const edgeBytes = 128

// replyID finds the id of a reply that cannot be parsed whole.
func replyID(data []byte) (jsonrpc.ID, bool) {
	if len(data) > 2*edgeBytes {
		data = bytes.Join([][]byte{data[:edgeBytes], data[len(data)-edgeBytes:]}, []byte("…"))
	}
	match := idAtEdge().FindSubmatch(data)
	if match == nil || !bytes.Contains(data, []byte(`"jsonrpc"`)) {
		return jsonrpc.ID{}, false
	}
	n, _ := strconv.ParseFloat(string(match[1])+string(match[2]), 64)
	id, err := jsonrpc.MakeID(n)
	return id, err == nil
}

func tooLargeError() *pb.Error {
	return pb.Errorf(pb.Error_TOO_LARGE, "the server's message is over the limit of %d MiB", maxMessage>>20)
}

func malformedError() *pb.Error {
	return pb.Errorf(pb.Error_UNAVAILABLE, "the server's reply is not valid JSON-RPC")
}
