package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/pb"
)

const (
	// modernRevision has no handshake and no sessions. Revisions sort as text.
	modernRevision = "2026-07-28"
	legacyRevision = "2025-11-25"
	// olderRevision is for servers that refuse a newer offer rather than counter it.
	olderRevision = "2025-06-18"
)

// connect opens the session, trying one revision after another.
func (s *session) connect() (*pb.Ready, error) {
	pinned := s.config.ProtocolVersion
	if known := mcp.SupportedProtocolVersions(); pinned != "" && !slices.Contains(known, pinned) {
		return nil, pb.Errorf(pb.Error_INVALID, "protocolVersion %q is not one of %s", pinned, strings.Join(known, ", "))
	}
	transport, err := s.dial()
	if err != nil {
		return nil, err
	}

	// A server on a pipe gets initialize first, against the spec's preference:
	// older ones hang or exit on a probe, and no timer can tell that from a slow
	// start, while a modern-only server always answers initialize with an error.
	revisions := []string{legacyRevision, modernRevision, olderRevision}
	streamable, overHTTP := transport.(*mcp.StreamableClientTransport)
	if overHTTP {
		revisions = []string{"", olderRevision}
	}
	if pinned != "" {
		revisions = []string{pinned}
	}

	var first error
	for i, revision := range revisions {
		if i > 0 {
			if transport, err = s.dial(); err != nil {
				return nil, err
			}
		}
		if err = s.handshake(transport, revision); err == nil {
			return s.readyMessage()
		}
		hclog.Default().Debug("handshake failed", "revision", revision, "error", err)
		first = cmp.Or(first, err)
		if !worthAnotherRevision(err) {
			break
		}
	}
	if overHTTP && mayBeLegacySSE(first) {
		legacy := &mcp.SSEClientTransport{Endpoint: streamable.Endpoint, HTTPClient: streamable.HTTPClient}
		if s.handshake(legacy, cmp.Or(pinned, legacyRevision)) == nil {
			return s.readyMessage()
		}
	}
	if isKind(err, pb.Error_AUTH_REQUIRED) {
		return nil, err
	}
	return nil, first
}

func (s *session) dial() (mcp.Transport, error) {
	transport, err := s.server.Dial(s.ctx, s.target)
	if err != nil {
		return nil, pb.ErrorFrom(err, pb.Error_UNAVAILABLE)
	}
	return transport, nil
}

// handshake connects with one revision, or lets go-sdk probe if it is empty.
func (s *session) handshake(transport mcp.Transport, revision string) error {
	options := &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{}, // Nil would advertise roots.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		// The tap takes the notices. A handler is what makes go-sdk subscribe.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
	}
	if s.config.Elicitation {
		options.Capabilities.Elicitation = &mcp.ElicitationCapabilities{
			Form: &mcp.FormElicitationCapabilities{},
			URL:  &mcp.URLElicitationCapabilities{},
		}
	}
	client := mcp.NewClient(s.server.Client, options)
	client.AddSendingMiddleware(limitFallback(revision), sendEmptyCursor)

	tapped, overHTTP := s.tap(transport)
	cs, err := client.Connect(s.ctx, tapped, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		return handshakeError(err)
	}
	negotiated := cs.InitializeResult().ProtocolVersion
	hclog.Default().Debug("connected", "revision", negotiated)
	s.client = cs
	if overHTTP != nil {
		s.mirrorsParams = negotiated >= modernRevision
		if negotiated < modernRevision {
			s.listening = overHTTP.startListening(cs.ID(), negotiated)
		}
	}
	return nil
}

// tap puts a tap under go-sdk. It also returns the tap if that is on streamable HTTP.
func (s *session) tap(transport mcp.Transport) (mcp.Transport, *httpTap) {
	switch t := transport.(type) {
	case *mcp.StreamableClientTransport:
		tap := &httpTap{session: s, endpoint: t.Endpoint, client: cmp.Or(t.HTTPClient, s.target.HTTPClient)}
		return &mcp.StreamableClientTransport{
			Endpoint:             t.Endpoint,
			HTTPClient:           &http.Client{Transport: tap},
			DisableStandaloneSSE: true, // go-sdk's would take the session down with it.
		}, tap
	case *mcp.SSEClientTransport:
		transport = &sseTransport{endpoint: t.Endpoint, client: cmp.Or(t.HTTPClient, s.target.HTTPClient)}
	case *mcp.CommandTransport:
		transport = &commandTransport{session: s, cmd: t.Command}
	case *mcp.IOTransport:
		transport = &lineTransport{reader: t.Reader, writer: t.Writer, noise: &s.output}
	}
	return &tapTransport{session: s, inner: transport}, nil
}

func (s *session) readyMessage() (*pb.Ready, error) {
	result := s.client.InitializeResult()
	capabilities, err := json.Marshal(result.Capabilities)
	return &pb.Ready{ProtocolVersion: result.ProtocolVersion, CapabilitiesJson: capabilities}, err
}

// limitFallback stops go-sdk from following a failed probe with initialize when
// the modern revision was asked for, or the failure is not about revisions.
func limitFallback(revision string) mcp.Middleware {
	var final error
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "initialize" && revision >= modernRevision {
				return nil, cmp.Or[error](final, pb.Errorf(pb.Error_RPC, "the server does not speak %s", revision))
			}
			if method == "initialize" && final != nil {
				return nil, final
			}
			result, err := next(ctx, method, req)
			if method == "server/discover" && (revision != "" || isKind(err, pb.Error_AUTH_REQUIRED) || isFromHost(err)) {
				final = err
			}
			return result, err
		}
	}
}

func handshakeError(err error) error {
	if _, ok := errors.AsType[*pb.Error](err); ok {
		return err
	}
	if rpc, ok := errors.AsType[*jsonrpc.Error](err); ok && rpc.Code != codeRejected {
		return rpcError(rpc)
	}
	return pb.Errorf(pb.Error_UNAVAILABLE, "the handshake failed: %v", err)
}

func worthAnotherRevision(err error) bool {
	return isKind(err, pb.Error_RPC) || httpStatus(err) == http.StatusBadRequest
}

func mayBeLegacySSE(err error) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, httpStatus(err))
}

func isKind(err error, kind pb.Error_Kind) bool {
	e, ok := errors.AsType[*pb.Error](err)
	return ok && e.Kind == kind
}
