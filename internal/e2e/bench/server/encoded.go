package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
)

// serveEncoded is a server whose replies cost it nothing, so that the client's
// share of a large result shows. It encodes a result of each size only once.
func serveEncoded(in io.Reader, out io.Writer) {
	big := map[int][]byte{}
	requests := json.NewDecoder(in)
	for {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments struct {
					Message string
					Bytes   int
				}
			}
		}
		if requests.Decode(&request) != nil {
			return
		}
		arguments := request.Params.Arguments
		var member []byte
		switch {
		case request.ID == nil:
			continue
		case request.Method == "initialize":
			member = []byte(`"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}}`)
		case request.Method == "tools/list":
			member = []byte(`"result":{"tools":[{"name":"echo","inputSchema":{"type":"object"}},{"name":"big","inputSchema":{"type":"object"}}]}`)
		case request.Params.Name == "echo":
			member = textResult(arguments.Message)
		case request.Params.Name == "big":
			if big[arguments.Bytes] == nil {
				big[arguments.Bytes] = textResult(strings.Repeat("x", arguments.Bytes))
			}
			member = big[arguments.Bytes]
		default:
			member = []byte(`"error":{"code":-32601,"message":"method not found"}`)
		}
		reply := net.Buffers{fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,`, request.ID), member, []byte("}\n")}
		if _, err := reply.WriteTo(out); err != nil {
			return
		}
	}
}

func textResult(s string) []byte {
	encoded, _ := json.Marshal(text(s)) // Text always encodes.
	return append([]byte(`"result":`), encoded...)
}
