package oauth

import (
	"context"
	"net/http"
	"time"

	"github.com/prime-mcp/prime/internal/base/wwwauth"
	"github.com/prime-mcp/prime/sdk"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// trialTimeout bounds the trial of a new token, which is only for advice.
	trialTimeout = 2 * time.Second

	probeClient = `{"name":"prime","version":"` + sdk.Version + `"}`
	listTools   = `{"jsonrpc":"2.0","id":0,"method":"tools/list","params":{"_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":` + probeClient + `}}}`
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{` +
		`"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":` + probeClient + `}}`
)

// A probe is a harmless request that is valid in one era of MCP. A server may
// check the request before it checks the credential.
type probe struct {
	method string
	header http.Header
	body   string
}

func probes() []probe {
	post := func(method string) http.Header {
		return http.Header{"Content-Type": {"application/json"}, "Mcp-Method": {method}}
	}
	modern := post("tools/list")
	modern.Set("Mcp-Protocol-Version", "2026-07-28")
	return []probe{
		{http.MethodPost, modern, listTools},
		{http.MethodPost, post("initialize"), initialize},
		{http.MethodGet, http.Header{}, ""}, // HTTP+SSE, whose URL takes no POST
	}
}

// hearChallenge probes the server, with g's token unless g is nil. A server
// that challenges only some calls gives no challenge, which is no fault.
func (f *flow) hearChallenge(ctx context.Context, g *grant) (challenge, error) {
	for _, p := range probes() {
		r, err := f.sendProbe(ctx, p, g)
		if err != nil {
			return challenge{}, err
		}
		if !r.succeeded() && r.status != http.StatusUnauthorized && r.header.Get("WWW-Authenticate") == "" {
			continue // It may be the probe that the server dislikes.
		}
		if session := r.header.Get(sessionHeader); session != "" && r.succeeded() {
			// A session that stays open costs the server a little, and us nothing.
			_, _ = f.sendProbe(ctx, probe{http.MethodDelete, http.Header{sessionHeader: {session}}, ""}, g)
		}
		return challenge{wwwauth.Parse(r.header.Values("WWW-Authenticate")), r.status}, nil
	}
	return challenge{}, nil
}

func (f *flow) sendProbe(ctx context.Context, p probe, g *grant) (*reply, error) {
	p.header.Set("Accept", "application/json, "+eventStream)
	if g != nil {
		headers, err := g.headers(&sdk.HTTPRequest{Method: p.method, URL: f.endpoint.String()})
		if err != nil {
			return nil, err
		}
		for name, value := range headers {
			p.header.Set(name, value)
		}
	}
	return f.web.send(ctx, p.method, f.endpoint.String(), p.header, p.body)
}

// refusesNewToken tries a token that was just issued. The host would find out
// too, but could only advise another login.
func (f *flow) refusesNewToken(ctx context.Context, g *grant) bool {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	heard, _ := f.hearChallenge(ctx, g) // An outage says nothing of the token.
	return heard.status == http.StatusUnauthorized && !heard.wantsNonce()
}
