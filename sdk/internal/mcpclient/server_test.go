package mcpclient

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// A fakeHost is the host's end of an Open stream.
type fakeHost struct {
	pb.Transport_OpenServer
	ctx      context.Context
	toPlugin chan *pb.HostMessage
	ready    chan *pb.Ready

	mu   sync.Mutex
	sent []*pb.PluginMessage
}

func (h *fakeHost) Context() context.Context { return h.ctx }

func (h *fakeHost) Recv() (*pb.HostMessage, error) {
	select {
	case msg := <-h.toPlugin:
		return msg, nil
	case <-h.ctx.Done():
		return nil, io.EOF
	}
}

func (h *fakeHost) Send(msg *pb.PluginMessage) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sent = append(h.sent, msg)
	if msg.GetReady() != nil || msg.GetClosed() != nil {
		h.ready <- msg.GetReady()
	}
	return nil
}

// traced returns the messages that were traced for a call, in one direction.
func (h *fakeHost) traced(callID uint64, sent bool) (messages []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, msg := range h.sent {
		if t := msg.GetTraced(); t != nil && t.CallId == callID && t.Sent == sent {
			messages = append(messages, string(t.MessageJson))
		}
	}
	return messages
}

func openSession(t *testing.T, revision string, dial func() mcp.Transport) (*Server, *fakeHost, *pb.Ready) {
	srv := &Server{
		Dial: func(context.Context, *Target) (mcp.Transport, error) { return dial(), nil },
	}
	host := &fakeHost{ctx: t.Context(), toPlugin: make(chan *pb.HostMessage, 1), ready: make(chan *pb.Ready, 2)}
	host.toPlugin <- &pb.HostMessage{Message: &pb.HostMessage_Connect{Connect: &pb.Connect{Anonymous: true, ProtocolVersion: revision}}}
	var running sync.WaitGroup
	running.Go(func() { _ = srv.Open(host) })
	t.Cleanup(running.Wait)
	ready := <-host.ready
	if ready == nil {
		t.Fatalf("the session did not open: %v", host.sent)
	}
	return srv, host, ready
}

// onEachLink runs test against go-sdk's server, which shares no code with the client.
func onEachLink(t *testing.T, test func(*testing.T, *Server, *fakeHost, *pb.Ready)) {
	server := mcp.NewServer(&mcp.Implementation{Name: "stock", Version: "1"}, &mcp.ServerOptions{Instructions: "Use echo."})
	server.AddTool(&mcp.Tool{Name: "echo", InputSchema: map[string]any{"type": "object"}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 1})
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, err
		})
	for _, revision := range []string{legacyRevision, modernRevision} {
		links := map[string]func(*testing.T) mcp.Transport{
			"lines": func(t *testing.T) mcp.Transport {
				ours, theirs := net.Pipe()
				go func() { _ = server.Run(t.Context(), &mcp.IOTransport{Reader: theirs, Writer: theirs}) }()
				return &mcp.IOTransport{Reader: ours, Writer: ours}
			},
			"a plugin's own connection": func(t *testing.T) mcp.Transport {
				ours, theirs := mcp.NewInMemoryTransports()
				go func() { _ = server.Run(t.Context(), theirs) }()
				return ours
			},
			"streamable HTTP": func(t *testing.T) mcp.Transport {
				options := &mcp.StreamableHTTPOptions{Stateless: revision == modernRevision}
				web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
				t.Cleanup(web.Close)
				return &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: web.Client()}
			},
		}
		for name, link := range links {
			t.Run(revision+"/"+name, func(t *testing.T) {
				transport := link(t)
				srv, host, ready := openSession(t, revision, func() mcp.Transport { return transport })
				test(t, srv, host, ready)
			})
		}
	}
}

func TestOverlappingCallsGetTheirOwnRepliesAndTraces(t *testing.T) {
	onEachLink(t, func(t *testing.T, srv *Server, host *fakeHost, _ *pb.Ready) {
		var calls sync.WaitGroup
		for id := uint64(1); id <= 40; id++ {
			calls.Go(func() {
				arguments := fmt.Sprintf(`{"id":%d}`, id)
				call := &pb.Call{Id: id, Method: methodCallTool, Progress: true, Trace: id%2 == 0, ParamsJson: []byte(`{"name":"echo","arguments":` + arguments + `}`)}
				reply, _ := srv.Request(t.Context(), call)
				if got := rawjson.View(reply.ResultJson).Get("content.0.text").Str; got != arguments {
					t.Errorf("call %d got %q, %v", id, got, reply.Error)
				}
				sawProgress := slices.ContainsFunc(host.traced(id, false), func(m string) bool { return strings.Contains(m, methodProgress) })
				if sawProgress != call.Trace {
					t.Errorf("call %d has trace %v, and traced %q", id, call.Trace, host.traced(id, false))
				}
			})
		}
		calls.Wait()
	})
}

func TestAnyMethodIsPassedOnWithItsParams(t *testing.T) {
	onEachLink(t, func(t *testing.T, srv *Server, host *fakeHost, _ *pb.Ready) {
		const start = `{"z":9007199254740993,"cursor":"","<a>":1e400,"_meta":{"vendor/key":1.0`
		reply, _ := srv.Request(t.Context(), &pb.Call{Id: 1, Method: "vendor/method", Trace: true, ParamsJson: []byte(start + "}}")})
		if !strings.Contains(reply.Error.GetMessage()+reply.Error.GetDetail(), "vendor/method") {
			t.Errorf("the server did not refuse the method by name: %v", reply)
		}
		if sent := host.traced(1, true); len(sent) == 0 || !strings.Contains(sent[0], `"method":"vendor/method","params":`+start) {
			t.Errorf("sent %q", sent)
		}
	})
}

func TestHandshakeReachesTheHost(t *testing.T) {
	onEachLink(t, func(t *testing.T, _ *Server, _ *fakeHost, ready *pb.Ready) {
		handshake := rawjson.View(ready.HandshakeJson)
		if handshake.Get("instructions").Str != "Use echo." || handshake.Get("capabilities").Raw != string(ready.CapabilitiesJson) {
			t.Errorf("got %v", ready)
		}
	})
}
