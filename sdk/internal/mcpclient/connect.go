package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// probeTime is how long a server has to answer a guess, over HTTP.
const probeTime = 5 * time.Second

// A stage is how far a handshake got before it failed.
type stage int

const (
	stageNotFound      stage = iota // nothing there takes this transport or this handshake
	stageWrongRevision              // the server refused the revision
	stageFailed                     // something broke
	stageAnswered                   // the server gave a reason of its own
	stageUnauthorized               // the credential is missing or was refused
)

// An attempt is one try at a handshake.
type attempt struct {
	revision string
	// probe marks a guess that the server is modern. Any failure leads to the next attempt.
	probe bool

	err   error
	stage stage
}

// connect opens the session. If every way fails, it reports the one that got furthest.
func (s *session) connect() error {
	if pinned := s.config.ProtocolVersion; pinned != "" && !slices.Contains(Revisions(), pinned) {
		return pb.Errorf(pb.Error_INVALID, "protocolVersion %q is not one of %s", pinned, strings.Join(Revisions(), ", "))
	}
	transport, err := s.dial()
	if err != nil {
		return err
	}
	failures := s.negotiate(transport, false)
	if failures == nil {
		return nil
	}
	other := otherHTTPTransport(transport)
	if other == nil || !slices.ContainsFunc(failures, suggestsOtherTransport) {
		return furthest(failures).err
	}
	later := s.negotiate(other, true)
	switch {
	case later == nil:
		return nil
	case furthest(later).stage > stageNotFound:
		return furthest(later).err
	}
	return furthest(failures).err
}

// negotiate tries one revision after another. It returns nil once one works, or
// else every attempt. guessed says that the settings name another transport.
func (s *session) negotiate(transport mcp.Transport, guessed bool) []attempt {
	attempts := s.firstAttempts(transport)
	for i := 0; i < len(attempts); i++ {
		a := &attempts[i]
		if i > 0 && otherHTTPTransport(transport) == nil {
			// A refusal may have left a server on a pipe in any state, so start anew.
			if transport, a.err = s.dial(); a.err != nil {
				return attempts[:i+1]
			}
		}
		a.stage, a.err = s.try(transport, *a, guessed)
		if a.err == nil {
			return nil
		}
		hclog.Default().Debug("handshake failed", "revision", a.revision, "error", a.err)
		if s.ctx.Err() != nil || !s.leadsOn(*a) {
			return attempts[:i+1]
		}
		if s.config.ProtocolVersion == "" {
			attempts = addNamedRevisions(attempts, a.err)
		}
	}
	return attempts
}

func (s *session) firstAttempts(transport mcp.Transport) []attempt {
	if pinned := s.config.ProtocolVersion; pinned != "" {
		return []attempt{{revision: pinned}}
	}
	_, streamable := transport.(*mcp.StreamableClientTransport)
	// A client behind the host gets its own revision if it can, so that nothing needs translating.
	if own := s.client.revision; own != modernRevision && slices.Contains(Revisions(), own) {
		others := []attempt{{revision: legacyRevision}, {revision: modernRevision}, {revision: olderRevision}}
		return append([]attempt{{revision: own}}, slices.DeleteFunc(others, func(a attempt) bool { return a.revision == own })...)
	}
	if streamable || s.client.revision == modernRevision {
		return []attempt{{revision: modernRevision, probe: true}, {revision: legacyRevision}, {revision: olderRevision}}
	}
	// A server on a pipe gets initialize first, against the specification's wish.
	// Older ones hang or exit on a probe, and no timer can tell that from a slow
	// start, while a modern-only server always answers initialize with an error.
	return []attempt{{revision: legacyRevision}, {revision: modernRevision}, {revision: olderRevision}}
}

// addNamedRevisions adds an attempt for each untried revision that a refusal names.
func addNamedRevisions(attempts []attempt, refusal error) []attempt {
	e := wireError(refusal)
	said := e.GetMessage() + e.GetDetail() + string(e.GetRpcDataJson())
	for _, revision := range Revisions() {
		// A probe that failed without an answer, perhaps on a cold start, is no try.
		tried := slices.ContainsFunc(attempts, func(a attempt) bool {
			return a.revision == revision && (!a.probe || isRefusal(a.err))
		})
		if !tried && strings.Contains(said, revision) {
			attempts = append(attempts, attempt{revision: revision})
		}
	}
	return attempts
}

// try makes one attempt, and keeps its peer if it works.
func (s *session) try(transport mcp.Transport, a attempt, guessed bool) (stage, error) {
	openCtx := s.ctx
	if guessed {
		var cancel context.CancelFunc
		openCtx, cancel = context.WithTimeout(s.ctx, probeTime)
		defer cancel()
	}
	p := newPeer(s, a.revision == modernRevision)
	if err := s.open(openCtx, p, transport); err != nil {
		if isUnauthorized(err) {
			return stageUnauthorized, err
		}
		return stageNotFound, handshakeError(err)
	}

	ctx := s.ctx
	if a.probe {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(s.ctx, probeTime, errNotModern)
		defer cancel()
	}
	if err := s.handshake(ctx, p, a.revision); err != nil {
		p.close()
		if ctx.Err() != nil {
			return stageNotFound, err
		}
		return stageOf(err, p), err
	}
	return 0, nil
}

func (s *session) dial() (mcp.Transport, error) {
	target := s.target // The plugin may change its copy.
	transport, err := s.server.Dial(s.ctx, &target)
	if err != nil {
		return nil, pb.ErrorFrom(err, pb.Error_UNAVAILABLE)
	}
	return s.target.keepCredentials(transport)
}

// open gives p its link. Four of go-sdk's transports are replaced by our own.
func (s *session) open(ctx context.Context, p *peer, transport mcp.Transport) error {
	switch t := transport.(type) {
	case *mcp.StreamableClientTransport:
		p.link = newHTTPLink(p, t.Endpoint, cmp.Or(t.HTTPClient, s.target.HTTPClient))
		return nil
	case *mcp.SSEClientTransport:
		transport = &sseTransport{endpoint: t.Endpoint, client: cmp.Or(t.HTTPClient, s.target.HTTPClient)}
	case *mcp.CommandTransport:
		transport = &commandTransport{session: s, cmd: t.Command}
	case *mcp.IOTransport:
		transport = &lineTransport{reader: t.Reader, writer: t.Writer, noise: &s.output}
	}
	conn, err := transport.Connect(ctx)
	if err != nil {
		return err
	}
	link := &connLink{peer: p, conn: conn}
	p.link = link
	go link.read()
	return nil
}

// otherHTTPTransport returns the other of the two HTTP transports, or nil.
func otherHTTPTransport(transport mcp.Transport) mcp.Transport {
	switch t := transport.(type) {
	case *mcp.StreamableClientTransport:
		return &mcp.SSEClientTransport{Endpoint: t.Endpoint, HTTPClient: t.HTTPClient}
	case *mcp.SSEClientTransport:
		return &mcp.StreamableClientTransport{Endpoint: t.Endpoint, HTTPClient: t.HTTPClient}
	}
	return nil
}

func handshakeError(err error) error {
	if wireError(err) != nil {
		return err
	}
	return pb.Errorf(pb.Error_UNAVAILABLE, "the handshake failed: %v", err)
}

// leadsOn reports whether another revision is worth a try after this failure.
func (s *session) leadsOn(a attempt) bool {
	if a.stage == stageUnauthorized {
		// A gateway may bar the methods that it does not know. But a credential that
		// was challenged has had its one renewal.
		barred := httpStatus(a.err) == http.StatusForbidden && wireError(a.err).GetChallenge().GetWwwAuthenticate() == nil
		return a.probe && !isFromHost(a.err) && (barred || s.config.Anonymous)
	}
	// Older Java servers answer 500 to the modes of elicitation.
	refusesModes := s.config.Elicitation && a.revision == legacyRevision && httpStatus(a.err) == http.StatusInternalServerError
	return a.probe || isRefusal(a.err) || refusesModes
}

func isRefusal(err error) bool {
	return isKind(err, pb.Error_RPC) || httpStatus(err) == http.StatusBadRequest
}

func isUnauthorized(err error) bool { return isKind(err, pb.Error_AUTH_REQUIRED) || isFromHost(err) }

func suggestsOtherTransport(a attempt) bool { return !a.probe && isWrongTransport(a.err) }

func isWrongTransport(err error) bool {
	switch httpStatus(err) {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusUnsupportedMediaType, http.StatusNotImplemented:
		return true
	}
	return errors.Is(err, errOlderTransport) || errors.Is(err, errNoStream) || errors.Is(err, errNoEndpoint)
}

// unknownMethodCodes are the codes with which legacy servers refuse server/discover.
var unknownMethodCodes = []int64{jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams, -32000, -32002}

// stageOf says how far a handshake on p got before it failed with err.
func stageOf(err error, p *peer) stage {
	e := wireError(err)
	code := e.GetRpcCode()
	said := strings.ToLower(e.GetMessage() + e.GetDetail())
	switch {
	case isUnauthorized(err):
		return stageUnauthorized
	case errors.Is(err, errNotModern):
		return stageNotFound
	case p.modern && slices.Contains(unknownMethodCodes, code):
		return stageNotFound // A legacy server does not know server/discover.
	case code == mcp.CodeUnsupportedProtocolVersion:
		return stageWrongRevision
	case code == jsonrpc.CodeMethodNotFound:
		return stageWrongRevision // A modern server does not know initialize.
	case isRefusal(err) && strings.Contains(said, "version"):
		return stageWrongRevision
	case isRefusal(err) && code != 0:
		return stageAnswered
	case isWrongTransport(err) && p.overHTTP() != nil:
		return stageNotFound
	}
	return stageFailed
}

// furthest returns the first of the attempts that got furthest. A probe loses a tie.
func furthest(attempts []attempt) attempt {
	best := attempts[0]
	for _, a := range attempts[1:] {
		winsTie := a.stage == best.stage && best.probe
		if a.stage > best.stage || winsTie {
			best = a
		}
	}
	return best
}
