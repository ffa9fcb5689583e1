package mcpclient

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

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

func readEvents(r io.Reader) (events []string) {
	reader := newEventReader(r, &streamPosition{})
	for {
		name, data, err := reader.next()
		if err != nil {
			return events
		}
		events = append(events, fmt.Sprintf("%s/%s/%s", name, reader.lastID, data))
	}
}

const sampleStream = ": comment\r\nid: 1\r\ndata:\r\n\r\nevent: ping\n\ndata: a\ndata:b\n\nevent: endpoint\nid: 2\ndata:  c\n\nid: 3\ndata: cut off"

func TestEventStream(t *testing.T) {
	want := []string{"message/1/a\nb", "endpoint/2/ c"}
	if got := readEvents(strings.NewReader(sampleStream)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzEventStream(f *testing.F) {
	f.Add(sampleStream)
	f.Fuzz(func(t *testing.T, stream string) {
		whole, trickled := readEvents(strings.NewReader(stream)), readEvents(iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, trickled) {
			t.Errorf("%q at once, but %q byte by byte", whole, trickled)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"n":9007199254740993}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m","data":[1]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"ping"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		replyID(data)
		reply, ok := decode(data).(*jsonrpc.Response)
		if !ok || reply.Error != nil {
			return
		}
		var members map[string]json.RawMessage
		err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &members)
		if err != nil || !bytes.Equal(members["result"], reply.Result) {
			t.Errorf("got %s, where encoding/json gets %s, %v", reply.Result, members["result"], err)
		}
	})
}
