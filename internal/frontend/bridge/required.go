package bridge

import "cmp"

// Missing names the first param that method needs and p lacks, or is empty.
func (p *Params) Missing(method string) string {
	switch method {
	case "tools", "resources", "templates", "prompts":
		return ifEmpty(p.Connection, "connection")
	case "call", "describe":
		return cmp.Or(ifEmpty(p.Connection, "connection"), ifEmpty(p.Tool, "tool"))
	case "read":
		return cmp.Or(ifEmpty(p.Connection, "connection"), ifEmpty(p.URI, "uri"))
	case "prompt":
		return cmp.Or(ifEmpty(p.Connection, "connection"), ifEmpty(p.Name, "name"))
	case "mcp.config", "mcp.refresh", "mcp.begin_login":
		return ifEmpty(p.Server, "server")
	}
	return ""
}

func ifEmpty(value, name string) string {
	if value == "" {
		return name
	}
	return ""
}
