package oauth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// publicHost resolves nowhere: it exists only behind the test's proxy.
const publicHost = "tracker.invalid"

// publish moves the server to https://publicHost, reached through a proxy and
// with a certificate of its own. It returns the file of that certificate.
func (s *story) publish() (caFile string) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{DNSNames: []string{publicHost}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		s.t.Fatal(err)
	}
	backend, _ := url.Parse(s.ServerURL)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(backend))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	front.Config.ErrorLog = log.New(s.t.Output(), "", 0)
	front.StartTLS()
	s.t.Cleanup(front.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", front.Listener.Addr().String())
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
	}))
	s.t.Cleanup(proxy.Close)
	s.setenv("HTTPS_PROXY", proxy.URL)

	s.Move("https://" + publicHost)
	s.configure()
	return s.world.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
}

func TestOAuthUsesTheProxyAndThePrivateCA(t *testing.T) {
	s := start(t, idp.Config{SameOrigin: true})
	direct := s.URL
	caFile := s.publish()
	s.login().fails(exitUnavailable, "certificate")

	s.setenv("PRIME_MCP_CA_FILE", caFile)
	login := s.beginLogin()
	browse(t, strings.Replace(login.url.String(), s.URL, direct, 1))
	login.wait().succeeds()
	s.staysSignedIn()
}

func TestAPublicServerCannotNameAProviderOnThisMachine(t *testing.T) {
	s := start(t, idp.Config{})
	s.setenv("PRIME_MCP_CA_FILE", s.publish())
	s.login().fails(exitInvalid, "private address", "--auth-option allowPrivateNetwork=true")
	s.expectRequests(idp.MetadataPath, 0)

	s.configure("allowPrivateNetwork=true")
	s.login().succeeds()
	s.staysSignedIn()
}
