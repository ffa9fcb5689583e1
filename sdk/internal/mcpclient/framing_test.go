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

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"n":9007199254740993}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m","data":[1]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"ping"}`))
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
