// Package serve offers the user's connections to other programs as one MCP server.
//
// go-sdk's server runs the protocol: the handshake of either era, sessions,
// cancellation and change notices. Its typed structs would round numbers and drop
// unknown fields, so a middleware answers every request that carries a server's
// data, with raw JSON.
package serve

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/frontend/kept"
)

// serverName is what prime calls itself in a handshake, and what setup names its entry.
const serverName = "prime"

// Options say what a [Server] offers.
type Options struct {
	// Connections are the ids to serve. None means every usable connection.
	Connections []string
	// Bare serves the one connection as itself.
	Bare bool
	// Search lists five tools that find and call the others.
	Search bool
	// MaxResult is the size above which Search gives a preview of a result. 0 is no limit.
	MaxResult int
	// ReadOnly offers only the tools that their servers mark readOnlyHint.
	ReadOnly bool
	// Caller is who the server is to the host. Its Warn must be set, and is also
	// told of each connection that is left out.
	Caller host.Caller
}

// A Server serves any number of MCP clients from one host.
type Server struct {
	opts Options
	host *host.Host
	// ctx ends when the server stops, and with it every request.
	ctx  context.Context
	stop context.CancelFunc

	protocol *mcp.Server
	// send is go-sdk's own sender, without the checks of its typed methods.
	send mcp.MethodHandler

	client    *daemon.Client
	directory *directory
	offers    *offers
	links     links
	parked    parkedCalls
	results   kept.Store

	session *daemon.Session
	mu      sync.Mutex
	callers map[string]*caller
}

// New returns a server that reaches keepAlive servers through session, and the
// rest through h. It starts nothing. Close the server before h.
//
// Every server is told that it may ask questions, so that one copy serves all
// clients. A question for a client that takes none is cancelled.
func New(h *host.Host, session *daemon.Session, opts Options) *Server {
	opts.Caller.Client, opts.Caller.Elicitation = "serve", true
	opts.Connections = slices.Compact(slices.Sorted(slices.Values(opts.Connections)))
	client := session.KeepAliveClient(h, opts.Caller)
	s := &Server{opts: opts, host: h, client: client, session: session, callers: map[string]*caller{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.directory = newDirectory(s.ctx, h, opts, client, s.announceChanges)
	s.offers = newOffers(s.ctx, s.directory, s.announce)

	s.protocol = mcp.NewServer(&mcp.Implementation{Name: serverName, Version: host.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Tools:        &mcp.ToolCapabilities{ListChanged: true},
			Prompts:      &mcp.PromptCapabilities{ListChanged: true},
			Resources:    &mcp.ResourceCapabilities{ListChanged: true},
			Experimental: s.directory.identity.capability(),
		},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = privateScope },
	})
	s.protocol.AddReceivingMiddleware(s.middleware)
	s.protocol.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		s.send = next
		return next
	})
	return s
}

// Close cancels every request and leaves the session. It does not close the host.
func (s *Server) Close() error {
	s.stop()
	return s.client.Close()
}

// ListChanged relays a server's notice that its prompts or resources have changed.
// It suits [host.Options.OnListChanged].
func (s *Server) ListChanged(connection, method string) {
	if !s.directory.listed.Load() || s.directory.recent().listing(connection) == nil {
		return
	}
	for _, list := range []string{promptList, resourceList} {
		if method == "notifications/"+list+"/list_changed" {
			s.announce(list)
		}
	}
}

func (s *Server) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch req := req.(type) {
		case *mcp.ServerRequest[*mcp.InitializeParams], *mcp.ServerRequest[*mcp.DiscoverParams]:
			result, err := next(ctx, method, req)
			if err == nil {
				s.welcome(ctx, req.(clientRequest), result)
			}
			return result, err
		case *mcp.ListToolsRequest:
			return s.callerOf(req).listTools(ctx, peerOf(req)), nil
		case *mcp.ListPromptsRequest:
			return s.callerOf(req).listPrompts(ctx, peerOf(req)), nil
		case *mcp.ListResourcesRequest:
			return s.callerOf(req).listResources(ctx, peerOf(req)), nil
		case *mcp.ListResourceTemplatesRequest:
			return s.callerOf(req).listTemplates(ctx, peerOf(req)), nil
		case *mcp.CallToolRequest:
			return s.callerOf(req).callTool(ctx, req), nil
		case *mcp.GetPromptRequest:
			return s.callerOf(req).getPrompt(ctx, req)
		case *mcp.ReadResourceRequest:
			return s.callerOf(req).readResource(ctx, req)
		}
		return next(ctx, method, req)
	}
}

// welcome adds the servers' instructions to the result of a handshake.
func (s *Server) welcome(ctx context.Context, req clientRequest, result mcp.Result) {
	var current *snapshot
	if info := req.ClientInfo(); info != nil && info.Name == serverName {
		// This may be another prime that is finding out whether we are itself.
		// If we started servers now, each of us would start the next.
		current = s.directory.current()
	} else if s.opts.Search {
		current = s.directory.discover()
	} else {
		current = s.directory.settled(ctx)
	}

	instructions := serverInstructions(current)
	if s.opts.Search {
		instructions = searchInstructions(current)
	}
	switch result := result.(type) {
	case *mcp.InitializeResult:
		result.Instructions = instructions
	case *mcp.DiscoverResult:
		result.Instructions = instructions
	}
}

// The lists whose changes are announced, by their names in a server's capabilities.
const (
	toolList     = "tools"
	promptList   = "prompts"
	resourceList = "resources"
)

func (s *Server) announceChanges(before, after *snapshot) {
	if !s.opts.Search && !before.hasSameTools(after) {
		s.announce(toolList)
	}
	for _, list := range []string{promptList, resourceList} {
		if !before.hasSameProviders(after, list) {
			s.announce(list)
		}
	}
}

// announce tells clients that a list has changed. go-sdk notifies both eras only
// when one of its own lists changes, so this replaces a placeholder there. The
// middleware keeps every client from seeing or calling it.
func (s *Server) announce(list string) {
	switch list {
	case toolList:
		s.protocol.AddTool(&mcp.Tool{Name: "placeholder", InputSchema: json.RawMessage(anyObject)}, nil)
	case promptList:
		s.protocol.AddPrompt(&mcp.Prompt{Name: "placeholder"}, nil)
	case resourceList:
		s.protocol.AddResource(&mcp.Resource{URI: "prime:placeholder"}, nil)
	}
}
