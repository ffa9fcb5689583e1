package mcpclient

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// A declaration is what a client behind the host says of itself. It may be empty.
type declaration struct {
	revision     string
	capabilities rawjson.Object
	info         []byte
}

func parseDeclaration(params []byte) declaration {
	members := rawjson.ParseObject(params)
	return declaration{
		revision:     rawjson.View(members.Get("protocolVersion")).Str,
		capabilities: rawjson.ParseObject(members.Get("capabilities")),
		info:         members.Get("clientInfo"),
	}
}

// isExclusive reports whether the session is that client's alone.
func (d declaration) isExclusive() bool { return d.info != nil }

// readEnvelope notes what a relayed call's _meta says of its client.
func (s *session) readEnvelope(c *call, params rawjson.Object) {
	meta := rawjson.ParseObject(params.Get("_meta"))
	c.level = rawjson.View(meta.Get(metaLogLevel)).Str
	modern := meta.Get(mcp.MetaKeyProtocolVersion) != nil
	// The roots of the settings are a restriction, so the client must not answer in their place.
	wouldGiveRoots := modern && len(s.config.Roots) > 0
	c.passesThrough = c.Verbatim && modern == s.peer.modern && !wouldGiveRoots
}

const metaLogLevel = mcp.MetaKeyLogLevel //nolint:staticcheck // Servers still log.

// withoutEnvelope drops what a modern client puts in _meta in place of a handshake.
func withoutEnvelope(meta rawjson.Object) rawjson.Object {
	return slices.DeleteFunc(meta, func(m rawjson.Member) bool {
		return m.Name == mcp.MetaKeyProtocolVersion || m.Name == mcp.MetaKeyClientInfo ||
			m.Name == mcp.MetaKeyClientCapabilities || m.Name == metaLogLevel
	})
}

// relayNotice gives a notification to the host, and to the relayed calls that it is for.
func (s *session) relayNotice(method string, params []byte, owner *call) {
	aboutServer := strings.HasSuffix(method, "/list_changed") || method == methodUpdated
	if owner != nil && (owner.Method == methodListen || !aboutServer) {
		s.host.notify(method, params, owner.Id)
		return
	}
	s.host.notify(method, params, 0)

	listeners, others := s.callsInFlight()
	var hearers []*call
	switch {
	case method == methodAcknowledged: // It answers the session's own subscription.
	case aboutServer:
		hearers = slices.DeleteFunc(listeners, func(c *call) bool { return !s.wants(c, method, params) })
	case method == methodLog && len(others) == 1 && others[0].Relayed:
		hearers = others
	default:
		// It may concern any of the calls, so it goes only to a client that made them all.
		hearers = slices.DeleteFunc(listeners, (*call).hasFilter)
		oneClient := len(hearers) == 1 && !slices.ContainsFunc(others, func(c *call) bool { return !c.Relayed })
		if !oneClient && !s.client.isExclusive() {
			return
		}
	}
	for _, c := range hearers {
		s.host.notify(method, params, c.Id)
	}
}

func (s *session) callsInFlight() (listeners, others []*call) {
	for _, value := range s.calls.Range {
		if c := value.(*call); c.Method == methodListen {
			listeners = append(listeners, c)
		} else {
			others = append(others, c)
		}
	}
	return listeners, others
}

// relayQuestion puts a request of the server's to the client whose session this is.
func (s *session) relayQuestion(ctx context.Context, method string, params []byte, owner *call) ([]byte, error) {
	_, others := s.callsInFlight()
	// The host finds the call that a form belongs to, whose clock then stops.
	forCall := method == methodElicit && slices.ContainsFunc(others, func(c *call) bool { return c.Verbatim })
	if (owner != nil && owner.Verbatim) || forCall {
		return s.ask(ctx, method, params, owner)
	}
	// A server asks for the roots at once, before the client can have begun to listen.
	select {
	case <-s.listening.Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	listeners, _ := s.callsInFlight()
	if listeners = slices.DeleteFunc(listeners, (*call).hasFilter); len(listeners) == 0 {
		return nil, pb.Errorf(pb.Error_CLOSED, "the client has left")
	}
	return s.ask(ctx, method, params, listeners[0])
}
