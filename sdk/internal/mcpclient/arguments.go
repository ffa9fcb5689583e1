package mcpclient

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

// maxShownBytes is more than any header could hold.
const maxShownBytes = 32 << 10

// showArguments returns what go-sdk is to see of a tool's arguments, and keeps
// the whole in c if that is less. go-sdk reads them only to copy some into
// headers, but it decodes them several times over to do so, and sets no headers
// at all if a number is beyond a float64.
func (s *session) showArguments(c *call, arguments json.RawMessage) json.RawMessage {
	harmless := func(value []byte) bool {
		return len(value) <= maxShownBytes && (!s.mirrorsParams || json.Unmarshal(value, new(any)) == nil)
	}
	if harmless(arguments) {
		return arguments
	}
	c.arguments = arguments
	var members [][]byte
	for key, value := range rawjson.View(arguments).ForEach {
		if s.mirrorsParams && harmless(rawjson.Bytes(value)) {
			members = append(members, []byte(key.Raw+":"+value.Raw))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// restoreArguments puts the whole arguments back at path in what go-sdk wrote.
func (c *call) restoreArguments(data []byte, path string) []byte {
	if c == nil || c.arguments == nil {
		return data
	}
	shown := rawjson.View(data).Get(path)
	return slices.Concat(data[:shown.Index], c.arguments, data[shown.Index+len(shown.Raw):])
}

// restoreRequest does the same for an HTTP request.
func (c *call) restoreRequest(req *http.Request) *http.Request {
	if c == nil || c.arguments == nil {
		return req
	}
	shown, _ := io.ReadAll(req.Body) // go-sdk's body is in memory.
	body := c.restoreArguments(shown, "params.arguments")
	req = req.Clone(req.Context())
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(len(body))
	return req
}
