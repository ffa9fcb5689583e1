package oauth

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testtls"
)

// publicHost resolves nowhere: it exists only behind the test's proxy.
const publicHost = "tracker.invalid"

// tunnelTo is a proxy that connects every client to one server.
func tunnelTo(server *httptest.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, near)
		}()
		_, _ = io.Copy(near, far)
	}
}

// publish moves the server to https://publicHost, reached through a proxy and
// with a private CA. It returns the file of that CA.
func (s *story) publish() (caFile string) {
	ca := testtls.NewCA(s.t)
	front := testtls.Front(s.t, s.ServerURL, ca.Server(publicHost))
	proxy := httptest.NewServer(tunnelTo(front))
	s.t.Cleanup(proxy.Close)
	s.setenv("HTTPS_PROXY", proxy.URL)

	s.Move("https://" + publicHost)
	s.configure()
	return ca.CertFile
}

func TestOAuthUsesTheProxyAndThePrivateCA(t *testing.T) {
	s := start(t, idp.Config{SameOrigin: true})
	direct := s.URL
	caFile := s.publish()
	s.login().fails(primetest.ExitUnreachable, "certificate")

	s.setenv("PRIME_MCP_CA_FILE", caFile)
	s.loginAt(direct).succeeds()
	s.staysSignedIn()
}

func TestAllProxyServesWhereNothingElseIsSet(t *testing.T) {
	s := start(t, idp.Config{SameOrigin: true})
	direct := s.URL
	s.setenv("PRIME_MCP_CA_FILE", s.publish())
	s.setenv("ALL_PROXY", s.world.Env["HTTPS_PROXY"])
	delete(s.world.Env, "HTTPS_PROXY")
	s.loginAt(direct).succeeds("Connected")
}

func TestAPublicServerCannotNameAProviderOnThisMachine(t *testing.T) {
	s := start(t, idp.Config{})
	s.setenv("PRIME_MCP_CA_FILE", s.publish())
	s.login().fails(primetest.ExitUsage, "private address", "--auth-option allowPrivateNetwork=true")
	s.expectRequests(idp.MetadataPath, 0)

	s.configure("allowPrivateNetwork=true")
	s.login().succeeds()
	s.staysSignedIn()
}
