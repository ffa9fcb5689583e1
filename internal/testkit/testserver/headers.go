package testserver

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
)

// headerMismatch names a header that 2026-07-28 requires and the request lacks.
func (s *Server) headerMismatch(c *call) string {
	if c.post == nil {
		return ""
	}
	want := map[string]string{"Mcp-Protocol-Version": c.meta("protocolVersion").Str, "Mcp-Method": c.method}
	switch name := c.params.Get("name").Str; c.method {
	case "resources/read":
		want["Mcp-Name"] = c.params.Get("uri").Str
	case "tasks/get", "tasks/update", "tasks/cancel":
		want["Mcp-Name"] = c.params.Get("taskId").Str
	case "prompts/get":
		want["Mcp-Name"] = name
	case "tools/call":
		want["Mcp-Name"] = name
		definition, _ := s.definition(name)
		for property, schema := range gjson.Get(definition, "inputSchema.properties").ForEach {
			if header := schema.Get("x-mcp-header").Str; header != "" {
				want["Mcp-Param-"+header] = c.arg(gjson.Escape(property.Str)).String()
			}
		}
	}
	for name, value := range want {
		if decodeHeader(c.request.Header.Get(name)) != value {
			return name
		}
	}
	return ""
}

func decodeHeader(value string) string {
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok {
		decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
		return string(decoded)
	}
	return value
}
