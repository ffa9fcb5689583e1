package faults

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func redirect(status, times int, location string) script {
	return faults(testserver.Fault{Times: times, Response: testserver.Response{Status: status, Header: map[string]string{"Location": location}}})
}

// withCredentials makes the scene send a bearer token and a key in a header.
func (s *scene) withCredentials() fields {
	s.Env["API_CREDENTIAL"] = secretValue
	return fields{"bearerTokenEnvVar": "API_CREDENTIAL", "headersFromEnv": map[string]string{"X-Api-Key": "API_CREDENTIAL"}}
}

func TestSameOriginRedirectKeepsBodyAndCredentials(t *testing.T) {
	each(t, map[string]int{"307": 307, "308": 308}, func(t *testing.T, status int) {
		s := newScene(t, json2025)
		server := s.HTTP(script{Era: testserver.Legacy}, func(next http.Handler) http.Handler {
			routes := http.NewServeMux()
			routes.Handle("/mcp", http.RedirectHandler("/mcp/", status))
			routes.Handle("/mcp/", next)
			return routes
		})
		s.SetServer(name, server.Fields(), s.withCredentials())
		report := s.live().report()
		primetest.WantEqual(t, "path", report.URL, "/mcp/")
		primetest.WantEqual(t, "Authorization", report.Headers["Authorization"], "Bearer "+secretValue)
		primetest.WantEqual(t, "X-Api-Key", report.Headers["X-Api-Key"], secretValue)
		server.WantCount("tools/call", 1)
	})
}

func TestRedirectToAnotherOriginIsRefused(t *testing.T) {
	on(t, overHTTP, func(t *testing.T, s *scene) {
		other := s.HTTP(script{})
		s.serve(redirect(http.StatusTemporaryRedirect, 0, other.URL), s.withCredentials())
		wantError(t, s.live().try("echo", "{}"), host.CodeStartup, other.URL)
		primetest.WantEqual(t, "requests to the other origin", len(other.Entries()), 0)
	})
}

func TestRedirectNeverTurnsAPostIntoAGet(t *testing.T) {
	each(t, map[string]int{"301": 301, "302": 302, "303": 303}, func(t *testing.T, status int) {
		s := newScene(t, json2026)
		server := s.serve(redirect(status, 0, "/moved"))
		wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "/moved")
		server.WantCount(http.MethodGet, 0)
	})
}

func TestRedirectLoopEnds(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(redirect(http.StatusTemporaryRedirect, 0, "/mcp"))
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "redirects")
	if n := server.Count(http.MethodPost); n > 20 {
		t.Errorf("followed %d redirects", n)
	}
}

// secure serves handler over TLS, and returns the file of its private CA.
func (s *scene) secure(handler http.Handler) (web *httptest.Server, caFile string) {
	web = httptest.NewUnstartedServer(handler)
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.EnableHTTP2, web.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	web.StartTLS()
	s.t.Cleanup(web.Close)
	return web, s.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
}

func TestDowngradeToPlainHTTPIsRefused(t *testing.T) {
	s := newScene(t, json2026)
	web, caFile := s.secure(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.Host+"/mcp/", http.StatusTemporaryRedirect)
	}))
	s.Env["PRIME_MCP_CA_FILE"] = caFile
	s.SetServer(name, fields{"url": web.URL + "/mcp"}, s.withCredentials())
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, web.URL+"/mcp/")
}

func TestPrivateCAIsTrustedOnlyWhenNamed(t *testing.T) {
	s := newScene(t, json2026)
	web, caFile := s.secure(s.HTTP(script{}).Handler)
	s.SetServer(name, fields{"url": web.URL + "/mcp"})
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "certificate", "PRIME_MCP_CA_FILE")
	for _, variable := range []string{"PRIME_MCP_CA_FILE", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		s.Env[variable] = caFile
		h := s.live()
		h.call("echo", "{}")
		h.Close()
		delete(s.Env, variable)
	}
}

func TestWriteOverHTTP2RunsOnce(t *testing.T) {
	s := newScene(t, json2026)
	server := s.HTTP(script{})
	web, caFile := s.secure(server.Handler)
	s.Env["PRIME_MCP_CA_FILE"] = caFile
	s.SetServer(name, fields{"url": web.URL + "/mcp"})
	wantError(t, s.live().try("write", `{"then":"drop"}`), host.CodeOutcomeUnknown)
	server.WantCount(testserver.Write, 1)
}

// Loopback addresses bypass a proxy, so the proxy serves a name that cannot exist.
const proxiedURL = "http://mcp.invalid/mcp"

func TestProxyVariableIsHonoured(t *testing.T) {
	each(t, map[string]string{"upper case": "HTTP_PROXY", "lower case": "http_proxy"}, func(t *testing.T, variable string) {
		s := newScene(t, json2026)
		proxy := s.HTTP(script{})
		s.Env[variable] = strings.TrimSuffix(proxy.URL, "/mcp")
		s.SetServer(name, fields{"url": proxiedURL})
		primetest.WantContains(t, s.live().report().Headers["User-Agent"], "prime", host.Version)
	})
}

func TestRefusalsAreReportedAsWhatTheyAre(t *testing.T) {
	page := map[string]string{"Content-Type": "text/html"}
	each(t, map[string]testserver.Response{
		"403": {Status: 403, Header: page, Body: "<html>Blocked by the firewall</html>"},
		"404": {Status: 404, Body: "no such page"},
		"407": {Status: 407, Body: "the proxy wants a password"},
		"502": {Status: 502, Header: page, Body: "<html>Bad gateway</html>"},
	}, func(t *testing.T, answer testserver.Response) {
		s := newScene(t, json2026)
		s.serve(faults(testserver.Fault{Response: answer}))
		wantError(t, s.live().try("echo", "{}"), host.CodeStartup, strconv.Itoa(answer.Status))
	})
}

func TestWebPageIsNotAServer(t *testing.T) {
	s := newScene(t, json2026)
	s.serve(faults(testserver.Fault{Response: testserver.Response{Header: map[string]string{"Content-Type": "text/html"}, Body: "<html>Welcome</html>"}}))
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "text/html")
}

func TestServerThatHangsUpIsUnreachable(t *testing.T) {
	s := newScene(t, json2026)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	s.SetServer(name, fields{"url": "http://" + listener.Addr().String() + "/mcp"})
	s.call("write").WantExit(primetest.ExitUnreachable).WantStderr(name)
	s.wantStatus(host.StatusPending)
}

func TestOlderTransportIsFoundByItself(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(staticAuths["bearer"].accepting(secretValue))
	s.set(fields{"url": server.SSEURL}, s.withCredentials())
	primetest.WantContains(t, s.live().report().URL, "/sse/messages")
}

func TestOlderTransportDoesNotPostToAnotherOrigin(t *testing.T) {
	s := newScene(t, olderSSE)
	other := s.HTTP(script{})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "event: endpoint\ndata: "+other.URL+"\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(web.Close)
	s.SetServer(name, fields{"type": "sse", "url": web.URL}, s.withCredentials())
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "origin")
	primetest.WantEqual(t, "requests to the other origin", len(other.Entries()), 0)
}
