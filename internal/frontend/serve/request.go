package serve

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/mcpheader"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	// modernVersion is the revision of the protocol that has no handshake. All before it are legacy.
	modernVersion = "2026-07-28"
	legacyVersion = "2025-11-25"

	metaLogLevel = mcp.MetaKeyLogLevel //nolint:staticcheck // Servers still log.
)

var legacyVersions = []string{legacyVersion, "2025-06-18", "2025-03-26", "2024-11-05"}

func supportedVersions() []byte {
	versions, _ := plainjson.Marshal(append([]string{modernVersion}, legacyVersions...))
	return versions
}

// The methods that more than one part of the server has a reason to know.
const (
	methodInitialize  = "initialize"
	methodDiscover    = "server/discover"
	methodPing        = "ping"
	methodSetLevel    = "logging/setLevel"
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
	methodListen      = "subscriptions/listen"
	methodListTools   = "tools/list"
	methodCallTool    = "tools/call"
	methodGetPrompt   = "prompts/get"
	methodRead        = "resources/read"

	methodElicit    = "elicitation/create"
	methodListRoots = "roots/list"

	methodCancelled    = "notifications/cancelled"
	methodLog          = "notifications/message"
	methodAcknowledged = "notifications/subscriptions/acknowledged"
)

// A request is a client's request, with what the client has declared for it.
type request struct {
	*message
	route
	meta rawjson.Object
	// version is the revision that it is in.
	version      string
	capabilities gjson.Result
}

func (r *request) isModern() bool { return r.version >= modernVersion }

func (r *request) param(name string) gjson.Result { return rawjson.View(r.params.Get(name)) }

// newRequest reads the request's era from the request itself, since a client
// may try one and then settle on the other.
func (p *peer) newRequest(m *message, via route) (*request, *jsonrpc.Error) {
	r := &request{message: m, route: via, meta: rawjson.ParseObject(m.params.Get("_meta"))}
	version := rawjson.View(r.meta.Get(mcp.MetaKeyProtocolVersion))
	g := p.guest.Load()
	modernBody := version.Exists() && !slices.Contains(legacyVersions, version.Str)
	modernHeader := g == nil && m.method != methodInitialize && via.header.Get(versionHeader) >= modernVersion
	switch {
	case modernBody || modernHeader:
		r.version, r.capabilities = version.Str, rawjson.View(r.meta.Get(mcp.MetaKeyClientCapabilities))
		return r, r.checkEnvelope()
	case m.method == methodInitialize:
		if r.version = r.param("protocolVersion").Str; !slices.Contains(legacyVersions, r.version) {
			r.version = legacyVersion
		}
		r.capabilities = r.param("capabilities")
	case g != nil:
		r.version, r.capabilities = g.version, g.capabilities
	case m.method != methodPing:
		return nil, rpcErrorf(jsonrpc.CodeInvalidRequest, "%s needs a session: send initialize first", m.method)
	}
	r.meta = without(r.meta, mcp.MetaKeyProtocolVersion)
	return r, nil
}

// checkEnvelope checks what a modern request has in place of a handshake.
func (r *request) checkEnvelope() *jsonrpc.Error {
	switch {
	case r.version == "" || !r.capabilities.IsObject():
		return rpcErrorf(jsonrpc.CodeInvalidParams, "_meta must have %s and %s", mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities)
	case r.header != nil && r.header.Get(versionHeader) != r.version:
		return rpcErrorf(mcp.CodeHeaderMismatch, "the %s header must be that of _meta, %q", versionHeader, r.version)
	case r.version != modernVersion:
		failure := rpcErrorf(mcp.CodeUnsupportedProtocolVersion, "the protocol version %q is not supported", r.version)
		failure.Data = rawjson.Object{}.With("supported", supportedVersions()).With("requested", plainjson.Quote(r.version)).Bytes()
		return failure
	}
	return r.checkHeaders(nil)
}

func (r *request) mirrorsParams() bool { return r.header != nil && r.isModern() }

// checkHeaders checks that what a gateway may have routed by is what the body says.
// tool is the one that is called, if that is known.
func (r *request) checkHeaders(tool host.Tool) *jsonrpc.Error {
	if !r.mirrorsParams() {
		return nil
	}
	annotated, _ := mcpheader.Params(string(tool.InputSchema()))
	for name, want := range mcpheader.Mirrored(r.method, r.params, annotated) {
		if got, ok := mcpheader.Decode(r.header.Get(name)); !ok || got != want {
			return rpcErrorf(mcp.CodeHeaderMismatch, "the %s header is missing, or does not match the body", name)
		}
	}
	return nil
}

// isKnownToItsEra reports false for a method that only the other era has.
func (r *request) isKnownToItsEra() bool {
	if r.isModern() {
		return !slices.Contains([]string{methodInitialize, methodPing, methodSetLevel, methodSubscribe, methodUnsubscribe}, r.method)
	}
	return r.method != methodDiscover && r.method != methodListen
}

func (r *request) unknownMethod() error {
	return rpcErrorf(jsonrpc.CodeMethodNotFound, "there is no method %q", r.method)
}

// notify sends the client a notification that belongs to the request.
func (r *request) notify(method string, params []byte) { r.stream.post(outgoing("", method, params)) }

func (r *request) reply(result json.RawMessage, err error) reply {
	if err == nil {
		return resultReply(r.id, r.completed(result))
	}
	failure, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		failure = protocolError(err)
	}
	status := http.StatusOK
	if r.isModern() {
		switch failure.Code {
		case jsonrpc.CodeMethodNotFound:
			status = http.StatusNotFound
		case mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities, mcp.CodeUnsupportedProtocolVersion:
			status = http.StatusBadRequest
		}
	}
	return errorReply(r.id, status, failure)
}
