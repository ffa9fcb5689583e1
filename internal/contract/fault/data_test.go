package fault

import (
	"testing"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

func TestErrorDataIsAlwaysJSON(t *testing.T) {
	for sent, want := range map[string]string{"": "", `{"n":1.10}`: `{"n":1.10}`, "not json": `"not json"`, `{"a":`: `"{\"a\":"`} {
		if got := FromWire(&pb.Error{Kind: pb.Error_RPC, RpcDataJson: []byte(sent)}).RPCData; string(got) != want {
			t.Errorf("%q became %q, want %q", sent, got, want)
		}
	}
}
