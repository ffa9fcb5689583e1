package plugins

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testtls"
)

// The URL's host resolves nowhere, so only the example's own dialer can reach it.
func TestWebSocketExampleKeepsItsCredentialsThroughATunnel(t *testing.T) {
	primetest.Slow(t)
	w, ca := newWorld(t), testtls.NewCA(t)
	url, _ := w.webSocketServer()
	w.installExample("websocket", "--option", "url="+url)
	tunnel := testtls.Front(t, strings.Replace(url, "ws", "http", 1), ca.MutualServer("live.invalid"))
	client := ca.Issue()
	w.SetServer("live", primetest.Fields{
		"type":              "websocket",
		"options":           primetest.Fields{"url": "wss://live.invalid/keyed", "via": tunnel.Listener.Addr().String()},
		"bearerTokenEnvVar": "ACME_KEY",
		"tls":               primetest.Fields{"ca": ca.CertFile, "clientCert": client.CertFile, "clientKey": client.KeyFile},
	})
	w.MCP("call", "live", "say", "text=hello").OK().WantStdout("hello")
}
