package cli

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host"
)

// A connector reaches servers for a command: through a session if there is one,
// and otherwise from this process.
type connector struct {
	host     *host.Host
	notes    *notes
	status   *statusLine
	prompter *prompter
	cleanup  *cleanup
}

// servers is the part of the host that talks to servers.
type servers interface {
	Tools(ctx context.Context, id string) ([]host.Tool, error)
	Tool(ctx context.Context, id, name string) (host.Tool, error)
	SearchTools(ctx context.Context, query, id string, limit int) (*host.ToolSearch, error)
	Call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *host.CallOptions) (host.Result, error)
	Resources(ctx context.Context, id string) ([]json.RawMessage, error)
	ResourceTemplates(ctx context.Context, id string) ([]json.RawMessage, error)
	ReadResource(ctx context.Context, id, uri string, opts *host.CallOptions) (json.RawMessage, error)
	Prompts(ctx context.Context, id string) ([]json.RawMessage, error)
	GetPrompt(ctx context.Context, id, name string, arguments map[string]string, opts *host.CallOptions) (json.RawMessage, error)
}

// servers is how every command reaches a server. A command calls it once.
func (c *connector) servers() servers {
	client := currentSession(c.host).Client(c.host, host.Caller{Elicitation: c.prompter.interactive(), Warn: c.notes.warn})
	c.cleanup.add(client.Close)
	return client
}
