package bridge_test

import (
	"net/http"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestLoginNeedsAPersonBehindTheBridge(t *testing.T) {
	t.Parallel()
	server := testserver.New(testserver.Script{})
	provider := testidp.Start(t, server, testidp.Config{})
	t.Cleanup(server.Close)
	w := primetest.New(t)
	w.Env["BROWSER"] = "true"
	w.SetServer("tracker", primetest.Fields{"url": provider.Endpoint, "oauth": true})
	const tracker = `{"server":"tracker"}`

	kernel := start(t, w)
	kernel.ask("mcp.begin_login", tracker).
		want("error.data.code", "credentials_unavailable").wantPart("error.data.hint", "prime mcp login tracker")
	if sent := provider.Requests(""); len(sent) > 0 {
		t.Fatalf("a refused login sent %v", sent)
	}

	person := start(t, w, "--allow-login")
	person.send(`{"id":1,"method":"mcp.begin_login","params":%s}`, tracker)
	url := ""
	for url == "" {
		url = person.next().want("method", "login", "params.id", "1").Get("params.url").Str
	}
	page, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	person.next().want("id", "1", "result", "{}")

	kernel.ask("mcp.refresh", tracker).want("result", "{}")
	kernel.ask("mcp.config", tracker).want("result", `{"type":"http","url":"`+provider.Endpoint+`","oauth":true}`)
	kernel.call("tracker", "say", `{"text":"in"}`).want("result.content.0.text", "in")
}
