package oauth

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/internal/testkit/testtls"
)

const certifiedName = "mcp.corp.invalid"

type tlsSettings = map[string]string

func settingsFor(ca *testtls.CA) tlsSettings {
	client := ca.Issue()
	return tlsSettings{"ca": ca.CertFile, "clientCert": client.CertFile, "clientKey": client.KeyFile, "serverName": certifiedName}
}

// Each step follows the hint of the one before. The provider has a host of its
// own, to which the server's name must not be applied.
func TestMutualTLSForSignInAndCalls(t *testing.T) {
	t.Parallel()
	s, ca := start(t, idp.Config{}), testtls.NewCA(t)
	direct := s.URL
	s.Move(testtls.Front(t, s.ServerURL, ca.MutualServer(certifiedName)).URL)
	s.MoveProvider(strings.Replace(testtls.Front(t, s.URL, ca.MutualServer("localhost")).URL, "127.0.0.1", "localhost", 1))

	all, settings := settingsFor(ca), tlsSettings{}
	s.configure()
	for _, step := range []struct{ hint, fields string }{
		{"--tls-server-name", "serverName"},
		{"--ca-file", "ca"},
		{"--client-cert", "clientCert clientKey"},
	} {
		s.login().fails(primetest.ExitUnreachable, step.hint)
		for field := range strings.FieldsSeq(step.fields) {
			settings[field] = all[field]
		}
		s.setFields(primetest.Fields{"tls": settings})
	}
	key := strings.Split(s.world.ReadFile(all["clientKey"]), "\n")[1]
	s.loginAt(direct).succeeds("Connected").WantNowhere(key)
	s.staysSignedIn()
	primetest.WantEqual(t, "live tokens", s.revoke(), 0)
}

func TestACallNamesTheTLSSettingAtFault(t *testing.T) {
	ca, stranger := testtls.NewCA(t), testtls.NewCA(t).Issue()
	missing := filepath.Join(t.TempDir(), "missing.pem")
	for name, c := range map[string]struct {
		change tlsSettings
		exit   int
		want   []string
	}{
		"all is well":           {nil, 0, nil},
		"no certificate":        {tlsSettings{"clientCert": "", "clientKey": ""}, primetest.ExitUnreachable, []string{"client certificate", "--client-cert"}},
		"a stranger's":          {tlsSettings{"clientCert": stranger.CertFile, "clientKey": stranger.KeyFile}, primetest.ExitUnreachable, []string{stranger.CertFile}},
		"an unknown CA":         {tlsSettings{"ca": stranger.CertFile}, primetest.ExitUnreachable, []string{stranger.CertFile, "--ca-file"}},
		"another name":          {tlsSettings{"serverName": "other.invalid"}, primetest.ExitUnreachable, []string{certifiedName, "--tls-server-name"}},
		"a missing certificate": {tlsSettings{"clientCert": missing}, primetest.ExitUsage, []string{missing}},
		"an unreadable key":     {tlsSettings{"clientKey": filepath.Dir(missing)}, primetest.ExitUsage, []string{filepath.Dir(missing)}},
		"a mismatched key":      {tlsSettings{"clientKey": stranger.KeyFile}, primetest.ExitUsage, []string{stranger.KeyFile, "does not match"}},
		"an empty CA file":      {tlsSettings{"ca": os.DevNull}, primetest.ExitUsage, []string{os.DevNull}},
	} {
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			t.Run(name+", "+tls.VersionName(version), func(t *testing.T) {
				t.Parallel()
				w, config, settings := primetest.New(t), ca.MutualServer(certifiedName), settingsFor(ca)
				config.MaxVersion = version
				for field, value := range c.change {
					settings[field] = value
				}
				backend := strings.TrimSuffix(w.HTTP(testserver.Script{}).URL, "/mcp")
				w.SetServer(server, primetest.Fields{"type": "http", "url": testtls.Front(t, backend, config).URL + "/mcp", "tls": settings})
				w.MCP(callArgs()...).WantExit(c.exit).WantStderr(c.want...)
			})
		}
	}
}

func TestTheServersNameIsNotAskedOfTheProxy(t *testing.T) {
	t.Parallel()
	w, ca := primetest.New(t), testtls.NewCA(t)
	backend := strings.TrimSuffix(w.HTTP(testserver.Script{}).URL, "/mcp")
	proxy := httptest.NewUnstartedServer(tunnelTo(testtls.Front(t, backend, ca.MutualServer(certifiedName))))
	proxy.TLS = ca.Server("127.0.0.1")
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	w.Env["HTTPS_PROXY"] = proxy.URL
	w.SetServer(server, primetest.Fields{"type": "http", "url": "https://" + publicHost + "/mcp", "tls": settingsFor(ca)})
	w.MCP(callArgs()...).OK()
}

func TestNginxsPageForAMissingCertificateGetsTheHint(t *testing.T) {
	t.Parallel()
	s, ca := start(t, idp.Config{}), testtls.NewCA(t)
	config := ca.Server("127.0.0.1")
	config.ClientAuth = tls.RequestClientCert
	s.Move(testtls.Front(t, s.ServerURL, config).URL)
	s.Intercept(idp.MCPPath, idp.Reply(http.StatusBadRequest, "<html><head><title>400 No required SSL certificate was sent</title></head></html>"))
	s.setFields(primetest.Fields{"tls": tlsSettings{"ca": ca.CertFile}})
	s.login().fails(primetest.ExitUnreachable, "--client-cert")
}

func TestATransportWithItsOwnConnectionKeepsTheCredentials(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	s, ca := start(t, idp.Config{Clients: map[string]idp.Client{"c-1": {Method: "none"}}}), testtls.NewCA(t)
	s.Move(testtls.Front(t, s.ServerURL, ca.MutualServer(certifiedName)).URL)
	s.prime("plugin", "install", primetest.Build(t, "./internal/e2e/oauth/ownclient")).succeeds()
	use := func(options primetest.Fields) {
		s.world.SetServer(server, primetest.Fields{
			"type": "ownclient", "options": options, "oauth": true, "headers": map[string]string{"X-Tenant": "blue"}, "tls": settingsFor(ca),
		})
	}
	for _, authorize := range []bool{true, false} {
		use(primetest.Fields{"url": s.Endpoint, "authorize": authorize})
		s.write("auth.json", `{"mcp:`+server+`":`+s.Grant("c-1")+`}`)
		s.staysSignedIn()
		calls := s.sent("tools/call")
		primetest.WantEqual(t, "X-Tenant", calls[len(calls)-1].Header.Get("X-Tenant"), "blue")
	}

	use(primetest.Fields{"url": s.Endpoint, "connectTo": s.URL})
	s.call().fails(primetest.ExitUsage, "cannot send the connection's credentials")
}
