package bridge

import (
	"encoding/json"
	"slices"

	"github.com/prime-mcp/prime/host"
)

// The operations that reach a server. One entry here adds a method to the
// protocol, to the session and to every front end's client.
var (
	Call = declareAtMostOnce("call", needs{connection, tool, objectArguments}, func(in input) (host.Result, error) {
		return in.host.Call(in.ctx, in.Connection, in.Tool, in.Arguments, in.opts)
	})
	Tools = declare("tools", needs{connection}, func(in input) ([]host.Tool, error) {
		tools, err := in.host.Tools(in.ctx, in.Connection)
		if in.ForModels {
			tools = slices.DeleteFunc(tools, func(tool host.Tool) bool { return !tool.IsForModels() })
		}
		if in.Brief {
			tools = signatures(tools)
		}
		return tools, err
	})
	Describe = declare("describe", needs{connection, tool}, func(in input) (host.Tool, error) {
		if in.Cached {
			return in.host.ToolForCall(in.ctx, in.Connection, in.Tool)
		}
		return in.host.Tool(in.ctx, in.Connection, in.Tool)
	})
	Search = declare("search", needs{query}, func(in input) (*host.ToolSearch, error) {
		return in.host.SearchTools(in.ctx, in.Query, in.Connection, in.Limit)
	})
	Info = declare("info", needs{connection}, func(in input) (*host.ServerInfo, error) {
		return in.host.ServerInfo(in.ctx, in.Connection)
	})
	Resources = declare("resources", needs{connection}, func(in input) ([]json.RawMessage, error) {
		return in.host.Resources(in.ctx, in.Connection)
	})
	Templates = declare("templates", needs{connection}, func(in input) ([]json.RawMessage, error) {
		return in.host.ResourceTemplates(in.ctx, in.Connection)
	})
	Read = declare("read", needs{connection, uri}, func(in input) (json.RawMessage, error) {
		return in.host.ReadResource(in.ctx, in.Connection, in.URI, in.opts)
	})
	Prompts = declare("prompts", needs{connection}, func(in input) ([]json.RawMessage, error) {
		return in.host.Prompts(in.ctx, in.Connection)
	})
	Prompt = declare("prompt", needs{connection, name, stringArguments}, func(in input) (json.RawMessage, error) {
		arguments, err := in.stringArguments()
		if err != nil {
			return nil, &host.Error{Code: host.CodeUsage, Message: "a prompt's arguments must be an object of strings"}
		}
		return in.host.GetPrompt(in.ctx, in.Connection, in.Name, arguments, in.opts)
	})
	Skills = declare("skills", needs{connection}, func(in input) ([]json.RawMessage, error) {
		return in.host.Skills(in.ctx, in.Connection)
	})
	Skill = declare("skill", needs{connection, name}, func(in input) (json.RawMessage, error) {
		return in.host.ReadSkill(in.ctx, in.Connection, in.Name, in.File)
	})
	Recheck = declare("recheck", needs{connection}, func(in input) (*int, error) {
		return in.host.Recheck(in.ctx, in.Connection)
	})
	Request = declareAtMostOnce("request", needs{connection, name, objectArguments}, func(in input) (json.RawMessage, error) {
		return in.host.Request(in.ctx, in.Connection, in.Name, in.Arguments, in.opts)
	})
	Listen = declareAtMostOnce("listen", needs{connection, objectArguments}, func(in input) (struct{}, error) {
		return struct{}{}, in.host.Listen(in.ctx, in.Connection, in.Arguments, in.opts)
	})
	Reload = declare("reload", nil, func(in input) (struct{}, error) {
		if in.Wait {
			return struct{}{}, in.host.CloseConnection(in.ctx, in.Connection)
		}
		in.host.Reload(in.Connection)
		return struct{}{}, nil
	})
)

// The methods that read only files. A front end asks its own host for these.
var (
	_ = declare("connections", nil, connections)
	_ = declare("services", nil, func(in input) (*host.ServicePage, error) {
		return in.host.Services(host.ServiceQuery{Text: in.Query, Status: in.Status, Limit: in.Limit, Cursor: in.Cursor})
	})
)

// connections returns an array even if there are none.
func connections(in input) ([]host.Connection, error) {
	rows, err := in.host.Connections()
	return append([]host.Connection{}, rows...), err
}

// signatures reduces each tool to its name and signature.
func signatures(tools []host.Tool) []host.Tool {
	brief := make([]host.Tool, len(tools))
	for i, tool := range tools {
		brief[i] = host.Tool(marshal(map[string]string{"name": tool.Name(), "signature": tool.Signature()}))
	}
	return brief
}
