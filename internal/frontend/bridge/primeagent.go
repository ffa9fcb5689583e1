package bridge

import (
	"encoding/json"
	"fmt"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
)

// The requests that Prime Agent's kernel makes of its host.
var (
	_ = declare("mcp.config", needs{server}, func(in input) (json.RawMessage, error) {
		return in.host.KernelConfig(in.Server)
	})
	_ = declare("mcp.refresh", needs{server}, func(in input) (struct{}, error) {
		return struct{}{}, in.host.Refresh(in.ctx, in.Server)
	})
	_ = declare("mcp.list_plugins", nil, func(in input) (*host.ServicePage, error) {
		return in.host.Services(host.ServiceQuery{Status: in.ConnectionStatus, Limit: in.Limit, Cursor: in.Cursor})
	})
	_ = declare("mcp.search_plugins", needs{query}, func(in input) (*host.ServicePage, error) {
		return in.host.SearchServices(in.Query, in.Limit)
	})
	_ = declare("mcp.list_connections", nil, func(in input) (map[string][]host.Connection, error) {
		rows, err := connections(in)
		return map[string][]host.Connection{"connections": rows}, err
	})
)

// A login is no [Operation], since it talks to the client while it runs.
func init() {
	methods["mcp.begin_login"] = method{needs: needs{server}, answer: func(r *request) (any, error) { return struct{}{}, r.login() }}
}

func (r *request) login() error {
	if !r.conn.AllowLogin {
		return r.refuseLogin()
	}
	tell := func(key string) func(string) {
		return func(text string) { r.conn.out.post(requestLine("", "login", map[string]any{"id": r.id, key: text})) }
	}
	_, err := r.host.Login(r.ctx, r.Server, &host.LoginOptions{ShowURL: tell("url"), Notify: tell("message")})
	return err
}

func (r *request) refuseLogin() error {
	row, err := r.host.Connection(r.Server)
	if err != nil {
		return err
	}
	return &host.Error{
		Code:       host.CodeCredentials,
		Connection: row.ID,
		Message:    row.ID + ": only a person can sign in, and this bridge was started without --allow-login",
		Hint:       fmt.Sprintf(`Ask the user to run "%s".`, program.Command("login", row.ID)),
		Remedy:     &host.Remedy{Kind: host.RemedyLogin},
	}
}
