package serve

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

func TestIdleHTTPSessionsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, err := host.New(&host.Options{AgentDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close()
		s := New(h, daemon.Named(h.AgentDir(), ""), Options{Caller: host.Caller{Warn: func(message string) { t.Error(message) }}})
		defer s.Close()

		handler, session := &endpoint{server: s}, ""
		post := func(body string) *httptest.ResponseRecorder {
			r := httptest.NewRequest(http.MethodPost, endpointPath, strings.NewReader(body))
			r.Header.Set("Content-Type", "application/json")
			r.Header.Set("Accept", "*/*")
			r.Header.Set("Mcp-Session-Id", session)
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, r)
			return w
		}
		// prime's own name keeps the server from watching the files, twice a fake second.
		session = post(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","clientInfo":{"name":"prime"}}}`).Header().Get("Mcp-Session-Id")

		const ping = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
		time.Sleep(idleTimeout - time.Second)
		if code := post(ping).Code; code != http.StatusOK {
			t.Fatalf("got %d before the timeout", code)
		}
		time.Sleep(idleTimeout + time.Second)
		if code := post(ping).Code; code != http.StatusNotFound {
			t.Errorf("got %d after the timeout", code)
		}
		if _, kept := handler.sessions.Load(session); kept || len(s.allGuests()) > 0 {
			t.Error("the session is still tracked")
		}
	})
}
