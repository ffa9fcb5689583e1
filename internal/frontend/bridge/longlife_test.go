package bridge_test

import (
	"fmt"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestRemovedServersDoNotPileUp(t *testing.T) {
	primetest.Slow(t)
	w, server, p := withServer(t)
	for round := range 30 {
		name := fmt.Sprint("round", round)
		w.MCP(append([]string{"add", name, "--"}, server.Command...)...).OK()
		p.call(name, "count", "{}").want("result.structuredContent.count", "1")
		w.MCP("remove", name).OK()
	}
	p.call("db", "say", "{}").want("error", "")
	primetest.Eventually(t, "only the bridge, one plugin and one server to be left", func() bool { return len(w.Processes()) == 3 })
	server.WantCount(testserver.CleanExit, 30)
}

func TestAStoredSecretIsUsedButNeverReturned(t *testing.T) {
	const planted = "planted-8f3a61c2d9"
	t.Parallel()
	w := primetest.New(t)
	w.AddHTTP("web", testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + planted}}},
		primetest.Fields{"bearerTokenEnvVar": "WEB_TOKEN"})
	w.RunInput(planted, "mcp", "secret", "set", "WEB_TOKEN").OK()
	p := start(t, w)
	p.call("web", "say", `{"text":"in"}`).want("result.content.0.text", "in")

	for _, method := range []string{"connections", "services", "info", "tools", "mcp.config", "mcp.refresh", "mcp.list_connections"} {
		primetest.WantNone(t, p.ask(method, `{"connection":"web","server":"web"}`).Raw, planted)
	}
}
