// Package bridge serves the host as JSON-RPC, one message a line, and holds the
// Go client of that protocol. docs/bridge.md describes the wire.
package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	product  = "prime-mcp"
	protocol = 1
)

// The JSON-RPC error codes.
const (
	codeHost          = -32000
	codeBadRequest    = -32600
	codeUnknownMethod = -32601
	codeBadParams     = -32602
	codeNotJSON       = -32700
)

// A message is a line from a client: a request, a notification or an answer.
type message struct {
	ID     id           `json:"id"`
	Method string       `json:"method"`
	Params Params       `json:"params"`
	Result *host.Answer `json:"result"`
	Error  *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// An id is the JSON text of a request's id, or empty if there is none.
type id string

func (i id) MarshalJSON() ([]byte, error) {
	if i == "" {
		return []byte("null"), nil
	}
	return []byte(i), nil
}

func (i *id) UnmarshalJSON(data []byte) error {
	*i = id(data)
	if *i == "null" {
		*i = ""
	}
	return nil
}

// valid reports whether i is absent, a number or a string.
func (i id) valid() bool { return i == "" || strings.IndexByte(`"-0123456789`, i[0]) >= 0 }

// key is the same for every way to escape one string.
func (i id) key() id {
	if strings.Contains(string(i), `\`) {
		return id(`"` + gjson.Parse(string(i)).Str + `"`)
	}
	return i
}

// A failure is the error member of a reply.
type failure struct {
	Code    int         `json:"code"`
	Message string      `json:"message"`
	Data    *host.Error `json:"data"`
}

func (f *failure) Error() string { return f.Message }

// refusef returns a failure that the client caused.
func refusef(code int, format string, args ...any) *failure {
	text := fmt.Sprintf(format, args...)
	return &failure{code, text, &host.Error{Code: host.CodeUsage, Message: text}}
}

func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	e, ok := errors.AsType[*host.Error](err)
	if !ok {
		e = &host.Error{Code: host.CodeFailed, Message: err.Error()}
	}
	return &failure{codeHost, e.Message, e}
}

// parse reads a line, and keeps no reference to it. With an error, the message
// holds whatever could be made out, and an id that is safe to reply to.
func parse(line []byte) (*message, error) {
	m := new(message)
	err := json.Unmarshal(line, m)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return &message{ID: salvageID(line)}, refusef(codeNotJSON, "the line is not JSON that prime can read: %v", rawjson.Validate(line))
	}
	if string(m.Params.Arguments) == "null" {
		m.Params.Arguments = nil
	}
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !m.ID.valid():
		return new(message), refusef(codeBadRequest, "id must be a number or a string")
	case mistyped != nil:
		return m, wrongType(mistyped)
	case err != nil:
		return m, refusef(codeBadRequest, "%v", err)
	case m.Method == "" && !m.isAnswer():
		return m, refusef(codeBadRequest, "the message has no method")
	}
	return m, nil
}

func (m *message) isAnswer() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

func wrongType(e *json.UnmarshalTypeError) error {
	if e.Field == "" {
		return refusef(codeBadRequest, "a message must be a JSON object, and there are no batches")
	}
	want := "an object"
	switch e.Type.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Slice:
		want = "an array"
	case reflect.Int, reflect.Int64:
		want = "an integer"
	case reflect.Bool:
		want = "true or false"
	}
	code := codeBadRequest
	if strings.HasPrefix(e.Field, "params") {
		code = codeBadParams
	}
	// The path names the embedded structs, which the wire does not have.
	field := strings.NewReplacer("callerChange.", "", "requestOptions.", "").Replace(e.Field)
	return refusef(code, "%s must be %s", field, want)
}

// salvageID finds the id at the start of a line that cannot be parsed whole.
func salvageID(line []byte) id {
	start := string(line[:min(len(line), 4<<10)])
	found := gjson.Get(start, "id")
	cutShort := found.Index+len(found.Raw) >= len(start)
	if cutShort || !id(found.Raw).valid() || !json.Valid([]byte(found.Raw)) {
		return ""
	}
	return id(found.Raw)
}
