package bridge

import (
	"encoding/json"
	"fmt"

	"github.com/prime-mcp/prime/host"
)

// dispatch returns a [json.RawMessage] or a [list] to be passed on as it is, or
// else a value to be encoded.
func (r *request) dispatch() (any, error) {
	if name := r.Missing(r.method); name != "" {
		return nil, refusef(codeBadParams, "%s needs params.%s", r.method, name)
	}
	ctx, h := r.ctx, r.host
	switch r.method {
	case "call":
		result, err := r.call()
		return json.RawMessage(result), err
	case "tools":
		return asList(h.Tools(ctx, r.Connection))
	case "describe":
		tool, err := h.Tool(ctx, r.Connection, r.Tool)
		return json.RawMessage(tool), err
	case "search":
		return h.SearchTools(ctx, r.Query, r.Connection, r.Limit)
	case "services":
		return h.Services(host.ServiceQuery{Text: r.Query, Status: r.Status, Limit: r.Limit, Cursor: r.Cursor})
	case "connections":
		return r.connections()
	case "resources":
		return asList(h.Resources(ctx, r.Connection))
	case "templates":
		return asList(h.ResourceTemplates(ctx, r.Connection))
	case "read":
		return h.ReadResource(ctx, r.Connection, r.URI, r.options())
	case "prompts":
		return asList(h.Prompts(ctx, r.Connection))
	case "prompt":
		var arguments map[string]string
		if r.Arguments != nil && json.Unmarshal(r.Arguments, &arguments) != nil {
			return nil, refusef(codeBadParams, "params.arguments must be an object of strings")
		}
		return h.GetPrompt(ctx, r.Connection, r.Name, arguments, r.options())
	case "reload":
		h.Reload(r.Connection)
		return struct{}{}, nil

	// Prime Agent's host requests.
	case "mcp.config":
		return h.KernelConfig(r.Server)
	case "mcp.refresh":
		return struct{}{}, h.Refresh(ctx, r.Server)
	case "mcp.list_plugins":
		return h.Services(host.ServiceQuery{Status: r.ConnectionStatus, Limit: r.Limit, Cursor: r.Cursor})
	case "mcp.search_plugins":
		return h.SearchServices(r.Query, r.Limit)
	case "mcp.list_connections":
		rows, err := r.connections()
		return map[string]any{"connections": rows}, err
	case "mcp.begin_login":
		return struct{}{}, r.login()
	}
	if method := r.conn.Extra[r.method]; method != nil {
		return method(), nil
	}
	return nil, refusef(codeUnknownMethod, "there is no method %.64q", r.method)
}

func asList[T ~[]byte](items []T, err error) (list, error) {
	all := make(list, len(items))
	for i, item := range items {
		all[i] = json.RawMessage(item)
	}
	return all, err
}

// connections is an array even if there are none.
func (r *request) connections() ([]host.Connection, error) {
	rows, err := r.host.Connections()
	return append([]host.Connection{}, rows...), err
}

func (r *request) call() (host.Result, error) {
	opts := r.options()
	if !r.Card {
		return r.host.Call(r.ctx, r.Connection, r.Tool, r.Arguments, opts)
	}
	card := r.showCard()
	notify := opts.Progress
	opts.Progress = func(p host.Progress) {
		card.advance(p)
		if notify != nil {
			notify(p)
		}
	}
	result, err := r.host.Call(r.ctx, r.Connection, r.Tool, r.Arguments, opts)
	card.finish(result, err)
	return result, err
}

func (r *request) login() error {
	if !r.conn.AllowLogin {
		row, err := r.host.Connection(r.Server)
		if err != nil {
			return err
		}
		return &host.Error{
			Code:    host.CodeCredentials,
			Message: row.ID + ": only a person can sign in, and this bridge was started without --allow-login",
			Hint:    fmt.Sprintf(`Ask the user to run "prime mcp login %s".`, row.ID),
		}
	}
	tell := func(key string) func(string) {
		return func(text string) { r.conn.out.post(requestLine("", "login", map[string]any{"id": r.id, key: text})) }
	}
	_, err := r.host.Login(r.ctx, r.Server, &host.LoginOptions{ShowURL: tell("url"), Notify: tell("message")})
	return err
}
