package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

const maxRoundTrips = 10

// inputs is what goes back to a server that asked for more.
type inputs struct {
	responses mcp.InputResponseMap
	state     string
}

// roundTrips sends c, and sends it again for as long as the server answers that
// it needs more input. That is how the modern revision elicits.
func (s *session) roundTrips(ctx context.Context, c *call) (excluded []string, err error) {
	var input inputs
	for range maxRoundTrips {
		if excluded, err = s.send(ctx, c, input); err != nil {
			return nil, err
		}
		result := rawjson.View(c.result)
		// The search spares a large result a second parse.
		if !bytes.Contains(c.result, []byte("input_required")) || result.Get("resultType").Str != "input_required" {
			return excluded, nil
		}
		if input, err = s.gather(ctx, c, result); err != nil {
			return nil, err
		}
	}
	return nil, pb.Errorf(pb.Error_RPC, "the server still asks for more input after %d rounds", maxRoundTrips)
}

func (s *session) gather(ctx context.Context, c *call, result gjson.Result) (inputs, error) {
	input := inputs{state: result.Get("requestState").Str}
	for key, request := range result.Get("inputRequests").ForEach {
		if method := request.Get("method").Str; method != methodElicit || !s.config.Elicitation {
			return input, pb.Errorf(pb.Error_RPC, "the server needs an answer to %s, which this caller does not offer", method)
		}
		raw, err := s.elicit(ctx, rawjson.Bytes(request.Get("params")), c.Id)
		if err != nil {
			return input, err
		}
		answer := &mcp.ElicitResult{}
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if err := decoder.Decode(answer); err != nil {
			return input, pb.Errorf(pb.Error_INVALID, "bad elicitation result: %v", err)
		}
		if input.responses == nil {
			input.responses = mcp.InputResponseMap{}
		}
		input.responses[key.Str] = answer
	}
	return input, nil
}
