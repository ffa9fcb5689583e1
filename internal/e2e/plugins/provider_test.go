package plugins

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const signInCode = "123456"

// A provider is the other end of the fixture's ticket scheme. A refresh token
// works once.
type provider struct {
	*httptest.Server
	mcp *primetest.Server

	mu              sync.Mutex
	access, refresh map[string]bool
	lifetime        time.Duration
	noRefresh       bool
	issued, refused int
}

func newProvider(w world) *provider {
	p := &provider{access: map[string]bool{}, refresh: map[string]bool{}, lifetime: time.Hour}
	p.Server = httptest.NewServer(http.HandlerFunc(p.trade))
	w.t.Cleanup(p.Close)
	p.mcp = w.HTTP(testserver.Script{}, p.guard)
	return p
}

func (p *provider) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *provider) trade(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	code := r.FormValue("code")
	if code != signInCode && !p.refresh[code] {
		p.refused++
		http.Error(w, "refused", http.StatusForbidden)
		return
	}
	delete(p.refresh, code)
	p.issued++
	access, refresh := fmt.Sprintf("access-ticket-%d", p.issued), fmt.Sprintf("refresh-ticket-%d", p.issued)
	p.access["Ticket "+access], p.refresh[refresh] = true, true
	if p.noRefresh {
		refresh = ""
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"access": access, "refresh": refresh, "expires": time.Now().Add(p.lifetime).UnixMilli()})
}

func (p *provider) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var valid bool
		if p.locked(func() { valid = p.access[r.Header.Get("Authorization")] }); !valid {
			http.Error(w, "bad ticket", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
