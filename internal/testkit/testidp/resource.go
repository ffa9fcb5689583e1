package testidp

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func (p *Provider) resourceMetadataPath() string {
	return cmp.Or(p.config.ResourceMetadataAt, ResourceMetadataPath+MCPPath)
}

func (p *Provider) resourceMetadata() Document {
	doc := Document{"resource": p.Endpoint, "authorization_servers": []string{p.Issuer()}}
	if edit := p.config.ResourceMetadata; edit != nil {
		edit(p, doc)
	}
	return doc
}

// protect lets through the requests that carry a live token of enough scope.
func (p *Provider) protect(mcp http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		granted, fault := p.admit(w, r)
		needed := p.config.ToolScopes[gjson.GetBytes(body, "params.name").Str]
		open := p.config.Anonymous
		switch {
		case open != nil && open(gjson.GetBytes(body, "method").Str):
			mcp.ServeHTTP(w, r)
		case fault != "":
			params := cmp.Or(p.config.Challenge, fmt.Sprintf("resource_metadata=%q", p.ServerURL+p.resourceMetadataPath()))
			if p.config.DPoP {
				params += fmt.Sprintf(", error=%q", fault)
			}
			w.Header().Set("WWW-Authenticate", p.scheme()+params)
			writeJSON(w, http.StatusUnauthorized, Document{"error": fault})
		case needed != "" && !slices.Contains(granted, needed):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, needed))
			writeJSON(w, http.StatusForbidden, Document{"error": "insufficient_scope"})
		default:
			mcp.ServeHTTP(w, r)
		}
	}
}

func (p *Provider) scheme() string {
	if p.config.DPoP {
		return "DPoP "
	}
	return "Bearer "
}

// admit returns the scopes of r's token, or else an error code.
func (p *Provider) admit(w http.ResponseWriter, r *http.Request) (scopes []string, fault string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	token, rightScheme := strings.CutPrefix(r.Header.Get("Authorization"), p.scheme())
	key := ""
	if rightScheme && p.config.DPoP {
		key, fault = p.checkProof(w, r, p.Endpoint, p.serverNonce, token)
	}
	g := p.access[token]
	if fault != "" || !rightScheme || g == nil || g.revoked || g.key != key {
		return nil, cmp.Or(fault, "invalid_token")
	}
	return strings.Fields(g.scope), ""
}
