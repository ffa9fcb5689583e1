package mcpclient

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const (
	// modernRevision has no initialize and no sessions. All before it are legacy.
	modernRevision = "2026-07-28"
	legacyRevision = "2025-11-25"
	// olderRevision is for servers that refuse a newer offer rather than counter it,
	// as version negotiation requires. See the quirk "refuses to negotiate" in testserver.
	olderRevision = "2025-06-18"
	firstRevision = "2024-10-07"
)

// Revisions returns the revisions of MCP that the client can offer, newest first.
func Revisions() []string {
	return []string{modernRevision, legacyRevision, olderRevision, "2025-03-26", "2024-11-05", firstRevision}
}

var errNotModern = pb.Errorf(pb.Error_RPC, "the server does not speak %s", modernRevision)

func isHandshake(method string) bool { return method == methodInitialize || method == methodDiscover }

// handshake opens the conversation on p. If it works, p becomes the session's peer.
func (s *session) handshake(ctx context.Context, p *peer, revision string) error {
	var result []byte
	var err error
	if p.modern {
		result, err = p.discover(ctx)
	} else {
		result, revision, err = p.initialize(ctx, revision)
	}
	if err != nil {
		return err
	}
	hclog.Default().Debug("connected", "revision", revision)
	capabilities := rawjson.View(result).Get("capabilities")
	if !capabilities.IsObject() {
		capabilities = gjson.Parse("{}")
	}
	s.peer = p
	s.agreed = &pb.Ready{ProtocolVersion: revision, CapabilitiesJson: rawjson.Bytes(capabilities), HandshakeJson: result, Requests: true}
	return nil
}

// offers reports whether the server declared the capability at a dotted path.
func (s *session) offers(path string) bool {
	value := rawjson.View(s.agreed.CapabilitiesJson).Get(path)
	return value.IsObject() || value.Type == gjson.True
}

func (p *peer) discover(ctx context.Context) ([]byte, error) {
	if link := p.overHTTP(); link != nil {
		link.setRevision(modernRevision)
	}
	result, err := p.request(ctx, p.newRequest(methodDiscover, nil, nil))
	refusal := wireError(err)
	if refusal.GetRpcCode() == mcp.CodeUnsupportedProtocolVersion && listsModern(refusal.RpcDataJson, "supported") {
		// The specification says to pick from the list and try again.
		result, err = p.request(ctx, p.newRequest(methodDiscover, nil, nil))
	}
	if err != nil {
		return nil, err
	}
	if !listsModern(result, "supportedVersions") {
		return nil, errNotModern
	}
	return result, nil
}

func listsModern(object []byte, member string) bool {
	listed := rawjson.View(object).Get(member).Array()
	return slices.ContainsFunc(listed, func(revision gjson.Result) bool { return revision.Str == modernRevision })
}

// initialize offers a legacy revision, and returns the one that the server chose.
func (p *peer) initialize(ctx context.Context, offered string) (result []byte, revision string, err error) {
	params := rawjson.Object{}.
		With("protocolVersion", plainjson.Quote(offered)).
		With("capabilities", p.capabilities(offered, true)).
		With("clientInfo", p.session.clientInfo())
	result, err = p.request(ctx, p.newRequest(methodInitialize, params, nil))
	if err != nil {
		return nil, "", err
	}
	revision = cmp.Or(strings.TrimSpace(rawjson.View(result).Get("protocolVersion").Str), offered)
	if !canSpeak(revision) {
		return nil, "", pb.Errorf(pb.Error_UNAVAILABLE, "the server speaks %q, which is not a revision of MCP", revision)
	}
	if link := p.overHTTP(); link != nil {
		link.setRevision(revision)
	}

	// Empty params suit a server that requires them. One may refuse any notification:
	// see the quirk "notification is refused" in testserver. If a refusal matters,
	// the next request will get one too.
	// But this is the first request with the revision in a header, which a gateway
	// may refuse although its server agreed. Only another handshake cures that.
	err = p.send(ctx, &jsonrpc.Request{Method: methodInitialized, Params: []byte("{}")}, nil)
	if httpStatus(err) != 0 && !isUnauthorized(err) && !refusesRevision(err) {
		err = nil
	}
	return result, pb.ValidText(revision), err
}

func refusesRevision(err error) bool {
	said := strings.ToLower(wireError(err).GetDetail())
	return httpStatus(err) == http.StatusBadRequest && strings.Contains(said, "protocol") && strings.Contains(said, "version")
}

// canSpeak accepts revisions that we have never heard of. A server that answers
// initialize has the few methods that we need, whatever it calls its revision.
// Only a date from before MCP existed shows that it speaks something else.
func canSpeak(revision string) bool {
	_, notADate := time.Parse(time.DateOnly, revision)
	predatesMCP := notADate == nil && revision < firstRevision
	return httpguts.ValidHeaderFieldValue(revision) && !predatesMCP
}

// capabilities returns what the client declares. attended says that somebody
// may be there to answer a question.
func (p *peer) capabilities(revision string, attended bool) []byte {
	declared := p.session.client.capabilities
	if attended && p.session.config.Elicitation {
		modes := `{"form":{},"url":{}}`
		if revision < legacyRevision {
			modes = "{}" // These revisions have no modes, and older Java servers refuse them.
		}
		declared = declared.With("elicitation", []byte(modes))
	}
	if len(p.session.config.Roots) > 0 {
		declared = declared.With("roots", []byte("{}"))
	}
	if p.modern {
		extensions := rawjson.ParseObject(declared.Get("extensions")).WithDefault(tasksExtension, []byte("{}"))
		declared = declared.With("extensions", extensions.Bytes())
	}
	return declared.Bytes()
}

const tasksExtension = "io.modelcontextprotocol/tasks"

func (s *session) clientInfo() []byte {
	if s.client.info != nil {
		return s.client.info
	}
	return []byte(`{"name":"prime","version":"` + handshake.Release + `"}`)
}
