package serve

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

func FuzzAnyMessageCanBeAnsweredOnOneLine(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":1e2,"method":"a","params":[]}`,
		`{"jsonrpc":"2.0","id":"\n","result":{}}`, "{\"id\":[\n],\"method\":\"a\",\"jsonrpc\":\"2.0\"}", `{"id":"a`, `7`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members, valid := rawjson.Scan(data)
		answer := invalid(rawjson.View(data).Get("id"), "not JSON")
		if valid {
			m, err := parseMessage(members)
			if err != nil {
				answer = invalid(m.id, "%v", err)
			} else if m.method != "" && m.id.Exists() {
				answer = resultReply(m.id, []byte("{}"))
			}
		}
		if !json.Valid(answer.data) || bytes.ContainsAny(answer.data, "\r\n") {
			t.Errorf("%q is answered with %q", data, answer.data)
		}
	})
}
