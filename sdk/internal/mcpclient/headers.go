package mcpclient

import (
	"net/http"

	"github.com/prime-mcp/prime/internal/base/mcpheader"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// mirrorsParams reports whether parts of each request are copied into its
// headers, where a gateway can route by them.
func (p *peer) mirrorsParams() bool { return p.modern && p.overHTTP() != nil }

func (s *session) mirroredHeaders(method string, params rawjson.Object) http.Header {
	header := http.Header{}
	for name, text := range mcpheader.Mirrored(method, params, s.tools.get(rawjson.View(params.Get("name")).Str).headers) {
		header.Set(name, mcpheader.Encode(text))
	}
	return header
}
