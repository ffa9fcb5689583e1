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

// Params are the params of every method. Each reads those that it knows.
type Params struct {
	Connection string          `json:"connection,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	URI        string          `json:"uri,omitempty"`
	Name       string          `json:"name,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`

	Progress bool `json:"progress,omitempty"`
	Elicit   bool `json:"elicit,omitempty"`
	Card     bool `json:"card,omitempty"`
	Exact    bool `json:"exact,omitempty"`

	Query  string      `json:"query,omitempty"`
	Status host.Status `json:"status,omitempty"`
	Limit  int         `json:"limit,omitempty"`
	Cursor string      `json:"cursor,omitempty"`

	// Prime Agent's names for Connection and Status.
	Server           string      `json:"server,omitempty"`
	ConnectionStatus host.Status `json:"connectionStatus,omitempty"`

	// Those of hello, caller and cancel.
	Protocol int           `json:"protocol,omitempty"`
	Build    string        `json:"build,omitempty"`
	Caller   *callerChange `json:"caller,omitempty"`
	callerChange
	ID id `json:"id,omitempty"`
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
	if *i = id(data); *i == "null" {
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

// refusef is a failure that is the client's own doing.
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
		return &message{ID: salvageID(line)}, refusef(codeNotJSON, "the line is not JSON: %v", err)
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
	case reflect.Int:
		want = "an integer"
	case reflect.Bool:
		want = "true or false"
	}
	code := codeBadRequest
	if strings.HasPrefix(e.Field, "params") {
		code = codeBadParams
	}
	return refusef(code, "%s must be %s", strings.Replace(e.Field, "callerChange.", "", 1), want)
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
