package mcpclient

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestReplyIDIsFoundAtEitherEdge(t *testing.T) {
	body := `{"id":9,"text":"` + strings.Repeat("x", 1000) + `","inner":{"a":1,"id":8}}`
	for message, want := range map[string]any{
		`{"jsonrpc":"2.0","id":7,"result":` + body + `}`:              int64(7),
		`{ "id": 7, "jsonrpc": "2.0", "result":` + body + `}`:         int64(7),
		`{"result":` + body + `,"jsonrpc":"2.0","id":7}`:              int64(7),
		`{"result":` + body + `,"id":7,"jsonrpc":"2.0"}` + "\r\n":     int64(7),
		`{"jsonrpc":"2.0","id":7,"method":"x","params":` + body + `}`: nil,
		`{"jsonrpc":"2.0","method":"x","params":` + body + `}`:        nil,
		`log: {"level":"info","id":7}`:                                nil,
	} {
		if id, _ := replyID([]byte(message)); id.Raw() != want {
			t.Errorf("got %v in %.40s…, want %v", id.Raw(), message, want)
		}
	}
}

func TestFramesAreReadOnlyIfTheyHaveOneMeaning(t *testing.T) {
	const reply, notice = `{"jsonrpc":"2.0","id":1,"result":{}}`, `{"jsonrpc":"2.0","method":"m"}`
	for _, c := range []struct{ frame, want string }{
		{"[" + notice + ",7," + reply + "]", notice + reply},
		{notice + reply, notice + reply},
		{"\uFEFF" + reply, reply},
		{"\x1b[2J\x1b[H" + reply + "\x1b[0m", reply},
		{"\x1b]0;a title\a[" + reply + "]", reply},
		{"fetching: 50% \r" + reply, reply},
		{"Loading... " + reply, reply},
		{"Server started" + reply, reply},
		{`{"id":1,"result":{}}`, reply},
		{`{"jsonrpc":2,"id":1.0,"result":{},"error":null,"method":"tools/call","extra":1}`, reply},
		{`{"jsonrpc":"2.0","id":1,"result":{},"error":{"code":0,"message":""}}`, reply},
		{`{"jsonrpc":"2.0","id":1,"result":null,"error":"no"}`, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"no"}}`},
		{`{"jsonrpc":"2.0","id":null,"method":"m"}`, notice},

		{"sent: " + reply, ""},
		{"\x1b[32m[debug]\x1b[0m" + reply, ""},
		{"upstream=[" + reply + "]", ""},
		{`{"level":"debug","message":` + reply + "}", ""},
		{`{"level":"error","id":1,"error":{"code":5}}`, ""},
		{`{"error":"no disk"}`, ""},
	} {
		var got []byte
		for _, msg := range decodeFrame([]byte(c.frame)) {
			got = append(got, encode(msg)...)
		}
		if string(got) != c.want {
			t.Errorf("%q gave %s, want %s", c.frame, got, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"n":9007199254740993}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m","data":[1]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"ping"}`))
	f.Add([]byte("\x1b[0m[" + `{"id":"1","result":{}}]{"jsonrpc":"2.0","id":2,"result":NaN}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		messages := decodeFrame(data)
		if len(messages) != 1 || !json.Valid(data) || !bytes.HasPrefix(data, []byte("{")) {
			return
		}
		reply, ok := messages[0].(*jsonrpc.Response)
		if !ok || reply.Error != nil {
			return
		}
		var members map[string]json.RawMessage
		err := json.Unmarshal(data, &members)
		if err != nil || !bytes.Equal(members["result"], reply.Result) {
			t.Errorf("got %s, where encoding/json gets %s, %v", reply.Result, members["result"], err)
		}
	})
}

func BenchmarkCompact(b *testing.B) {
	for name, space := range map[string]string{"spared": "", "compacted": "\n"} {
		params := []byte(`{"text":` + space + `"` + strings.Repeat("x", 1<<20) + `"}`)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compact(params)
			}
		})
	}
}
