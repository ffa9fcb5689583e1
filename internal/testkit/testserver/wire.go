package testserver

import (
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
)

const (
	modernVersion = "2026-07-28"

	codeInvalidRequest     = -32600
	codeMethodNotFound     = -32601
	codeInvalidParams      = -32602
	codeInternal           = -32603
	codeHeaderMismatch     = -32020
	codeMissingCapability  = -32021
	codeUnsupportedVersion = -32022
)

// A message is one JSON-RPC frame from the client, left undecoded.
type message struct {
	raw    string
	id     string // as JSON; empty in a notification
	method string // empty in a response
	params gjson.Result
}

func parseMessage(raw string) message {
	m := message{raw: raw}
	gjson.Parse(raw).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			m.id = value.Raw
		case "method":
			m.method = value.Str
		case "params":
			m.params = value
		}
		return true
	})
	return m
}

func (m message) isRequest() bool { return m.id != "" && m.method != "" }

// meta returns one of the protocol's own keys in _meta.
func (m message) meta(key string) gjson.Result {
	return m.params.Get(`_meta.io\.modelcontextprotocol/` + key)
}

func resultFrame(id, result string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`
}

func errorFrame(id string, code int, text, data string) string {
	if data != "" {
		data = `,"data":` + data
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s%s}}`, id, code, encode(text), data)
}

func requestFrame(id, method, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":` + encode(method) + `,"params":` + params + `}`
}

func notificationFrame(method, params string) string {
	return `{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`
}

func textResult(text string) string {
	return `{"content":[{"type":"text","text":` + encode(text) + `}]}`
}

func failedResult(text string) string {
	return `{"content":[{"type":"text","text":` + encode(text) + `}],"isError":true}`
}

func structuredResult(value string) string {
	return `{"content":[],"structuredContent":` + value + `}`
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
