package fault

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

func TestErrorDataIsJSONOrElseABrokenContract(t *testing.T) {
	for sent, isJSON := range map[string]bool{"": true, `{"n":1.10}`: true, "not json": false, `{"a":`: false} {
		got := FromWire(&pb.Error{Kind: pb.Error_RPC, RpcDataJson: []byte(sent)})
		if (string(got.RPCData) == sent) != isJSON || strings.Contains(got.Message, "broke the contract") == isJSON {
			t.Errorf("%q became %+v", sent, got)
		}
	}
}
