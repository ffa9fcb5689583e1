package serve

import "github.com/modelcontextprotocol/go-sdk/mcp"

// firstModernVersion is the first revision of the protocol that has no handshake.
const firstModernVersion = "2026-07-28"

// A clientRequest is any request from a client.
type clientRequest interface {
	mcp.Request
	ProtocolVersion() string
	ClientInfo() *mcp.Implementation
	ClientCapabilities() *mcp.ClientCapabilities
}

// A peer is the client behind one request.
type peer struct {
	session *mcp.ServerSession
	modern  bool
	// elicitation is nil unless the client answers questions.
	elicitation *mcp.ElicitationCapabilities
	// progressToken is nil unless the request asked for progress.
	progressToken any
}

func peerOf(req clientRequest) peer {
	p := peer{session: req.GetSession().(*mcp.ServerSession)}
	if mcp.HasParams(req) {
		// Only the request says which era it is in: initialize may have offered a
		// modern revision and settled on an older one.
		meta := req.GetParams().GetMeta()
		version, _ := meta[mcp.MetaKeyProtocolVersion].(string)
		p.modern = version >= firstModernVersion
		p.progressToken = meta["progressToken"]
		if exact, wrapped := unwrap(p.progressToken); wrapped {
			p.progressToken = exact
		}
	}
	if capabilities := req.ClientCapabilities(); capabilities != nil {
		p.elicitation = capabilities.Elicitation
	}
	return p
}

func (p peer) answersQuestions() bool { return p.elicitation != nil }
