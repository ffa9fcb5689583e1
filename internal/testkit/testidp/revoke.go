package testidp

import "net/http"

// revoke ends only the token that it is given, as the least provider may.
func (p *Provider) revoke(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.authenticate(r); !ok {
		writeJSON(w, http.StatusUnauthorized, Document{"error": "invalid_client"})
		return
	}
	delete(p.access, r.Form.Get("token"))
	delete(p.refresh, r.Form.Get("token"))
}

// Knows reports whether token was issued, and has been neither revoked nor expired.
func (p *Provider) Knows(token string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.access[token] != nil || p.refresh[token] != nil
}
