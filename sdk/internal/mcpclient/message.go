package mcpclient

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const maxMessage = handshake.MaxMessageBytes

// decodeEnvelope returns the JSON-RPC message in an object, or nil if it is
// none. Unlike go-sdk's decoder it shares the object's memory, and it refuses
// nothing that has only one meaning.
func decodeEnvelope(envelope rawjson.Object) jsonrpc.Message {
	var version, id, method, params, result, failure gjson.Result
	hasOthers := false
	for _, member := range envelope {
		value := rawjson.View(member.Value)
		switch member.Name {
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
		default:
			hasOthers = true
		}
	}
	// Without a version, only its shape tells a message from a line of a JSON log.
	shapedLikeMessage := !hasOthers && (id.Exists() || params.Exists())
	if !version.Exists() && !shapedLikeMessage {
		return nil
	}
	rpcErr := decodeError(failure, result)
	switch {
	case rpcErr != nil:
		return &jsonrpc.Response{ID: makeID(id), Error: rpcErr}
	case method.Str != "" && result.Type == gjson.Null:
		return &jsonrpc.Request{ID: makeID(id), Method: method.Str, Params: rawjson.Bytes(params)}
	case result.Exists() || (version.Exists() && id.Exists()):
		return &jsonrpc.Response{ID: makeID(id), Result: rawjson.Bytes(result)}
	}
	return nil
}

// decodeError returns the error of a reply, or nil. It also reads two forms that
// JSON-RPC 2.0, section 5, forbids: a bare string, and an empty error beside a result.
func decodeError(failure, result gjson.Result) *jsonrpc.Error {
	if failure.Str != "" {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: failure.Str}
	}
	if !failure.IsObject() {
		return nil
	}
	e := &jsonrpc.Error{
		Code:    failure.Get("code").Int(),
		Message: failure.Get("message").String(),
		Data:    rawjson.Bytes(failure.Get("data")),
	}
	if e.Code == 0 && e.Message == "" && result.IsObject() {
		return nil
	}
	return e
}

// encode is go-sdk's encoding, except that params and results stay as they are.
func encode(msg jsonrpc.Message) []byte {
	var envelope jsonrpc.Message
	var key string
	var value []byte
	switch msg := msg.(type) {
	case *jsonrpc.Request:
		envelope, key, value = &jsonrpc.Request{ID: msg.ID, Method: msg.Method}, `,"params":`, msg.Params
	case *jsonrpc.Response:
		envelope, key, value = &jsonrpc.Response{ID: msg.ID, Error: msg.Error}, `,"result":`, msg.Result
	}
	head, _ := jsonrpc.EncodeMessage(envelope) // Only params or a result could fail.
	if len(value) == 0 {
		return head
	}
	// The spare byte is for a line ending.
	data := slices.Concat(bytes.TrimSuffix(head, []byte("}")), []byte(key), value, []byte("}\n"))
	return data[:len(data)-1]
}

func makeID(value gjson.Result) jsonrpc.ID {
	raw := value.Value()
	if value.Type == gjson.Number {
		raw = json.Number(value.Raw)
	}
	id, _ := jsonrpc.MakeID(raw) // An id of another type counts as none.
	return id
}

func numberedID(n int64) jsonrpc.ID {
	id, _ := jsonrpc.MakeID(float64(n)) // It takes any float64.
	return id
}

// requestNumber returns the number of the request that a reply names, or zero.
// Our ids count from one, so "1" can only mean 1, though JSON-RPC 2.0, section 5,
// wants the same value back. See the quirk "id as a string" in testserver.
func requestNumber(id jsonrpc.ID) int64 {
	switch raw := id.Raw().(type) {
	case int64:
		return raw
	case string:
		n, _ := strconv.ParseInt(raw, 10, 64)
		return n
	}
	return 0
}

// The id of a reply stands before or after its result, beside "jsonrpc".
var idAtEdge = sync.OnceValue(func() *regexp.Regexp {
	const version, id = `"jsonrpc"\s*:\s*"2\.0"`, `"id"\s*:\s*"?(\d+)"?`
	return regexp.MustCompile(`^\s*\{\s*(?:` + version + `\s*,\s*)?` + id + `\s*,\s*(?:` + version + `\s*,\s*)?"(?:result|error)"` +
		`|^\s*\{(?s:.*),\s*` + id + `\s*(?:,\s*` + version + `\s*)?\}\s*$`)
})

// edgeBytes is how much of each end of a message replyID looks at.
const edgeBytes = 128

// replyID finds the id of a reply that cannot be parsed whole.
func replyID(data []byte) (jsonrpc.ID, bool) {
	if len(data) > 2*edgeBytes {
		data = bytes.Join([][]byte{data[:edgeBytes], data[len(data)-edgeBytes:]}, []byte("…"))
	}
	if !bytes.Contains(data, []byte(`"jsonrpc"`)) {
		return jsonrpc.ID{}, false
	}
	match := idAtEdge().FindSubmatch(data)
	if match == nil {
		return jsonrpc.ID{}, false
	}
	n, err := strconv.ParseInt(string(match[1])+string(match[2]), 10, 64)
	return numberedID(n), err == nil
}

func tooLargeError() *pb.Error {
	return pb.Errorf(pb.Error_TOO_LARGE, "the server's message is over the limit of %d MiB", maxMessage>>20)
}

// malformedError says why data is not a message.
func malformedError(data []byte) *pb.Error {
	if rawjson.TooDeepAt(rawjson.Text(data), rawjson.MaxDepth) >= 0 {
		return pb.Errorf(pb.Error_TOO_LARGE, "the server's message nests deeper than the limit of 10,000 levels")
	}
	e := pb.Errorf(pb.Error_UNAVAILABLE, "the server's reply is not valid JSON-RPC")
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &struct{}{})); ok {
		e.Message += ": " + syntax.Error()
	}
	return e
}

func rpcError(rpc *jsonrpc.Error) *pb.Error {
	return &pb.Error{Kind: pb.Error_RPC, Message: rpc.Message, RpcCode: rpc.Code, RpcDataJson: rpc.Data}
}

// unknownOutcome describes the failure of a request that the server may have run.
func unknownOutcome(err error) *pb.Error {
	e := pb.ErrorFrom(err, pb.Error_CLOSED)
	e.MaybeExecuted = true
	return e
}

// notSent describes the failure of a request that came after its link had ended.
// Whatever ended the link, the host may open another and send the request there.
func notSent(reason error) *pb.Error {
	e := pb.ErrorFrom(reason, pb.Error_CLOSED)
	e.Kind, e.MaybeExecuted = pb.Error_CLOSED, false
	return e
}

// wireError returns the pb.Error in err's chain. Its getters accept nil.
func wireError(err error) *pb.Error {
	e, _ := errors.AsType[*pb.Error](err)
	return e
}

func isKind(err error, kind pb.Error_Kind) bool { return wireError(err).GetKind() == kind }
