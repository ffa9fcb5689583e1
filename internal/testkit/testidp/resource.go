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
		granted, live := p.scopesOf(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		needed := p.config.ToolScopes[gjson.GetBytes(body, "params.name").Str]
		switch open := p.config.Anonymous; {
		case open != nil && open(gjson.GetBytes(body, "method").Str):
			mcp.ServeHTTP(w, r)
		case !live:
			usual := fmt.Sprintf("resource_metadata=%q", p.ServerURL+p.resourceMetadataPath())
			w.Header().Set("WWW-Authenticate", "Bearer "+cmp.Or(p.config.Challenge, usual))
			writeJSON(w, http.StatusUnauthorized, Document{"error": "invalid_token"})
		case needed != "" && !slices.Contains(granted, needed):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, needed))
			writeJSON(w, http.StatusForbidden, Document{"error": "insufficient_scope"})
		default:
			mcp.ServeHTTP(w, r)
		}
	}
}

func (p *Provider) scopesOf(token string) (scopes []string, live bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.access[token]
	if g == nil || g.revoked {
		return nil, false
	}
	return strings.Fields(g.scope), true
}
