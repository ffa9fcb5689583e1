package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAServerThatCannotBeOpenedHasItsCauseNamed(t *testing.T) {
	t.Parallel()
	routes := http.NewServeMux()
	routes.Handle("/followed/mcp", http.RedirectHandler("/login", http.StatusTemporaryRedirect))
	routes.Handle("/refused/mcp", http.RedirectHandler("/login", http.StatusFound))
	routes.HandleFunc("/login", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadRequest)
	})
	routes.HandleFunc("/spent/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid Request: Server already initialized"}}`)
	})
	web := httptest.NewServer(routes)
	defer web.Close()
	w := primetest.New(t)
	for name, want := range map[string]string{"followed": "a web page", "refused": "a web page", "spent": "--keep-alive"} {
		w.SetServer(name, primetest.Fields{"url": web.URL + "/" + name + "/mcp"})
		w.MCP("tools", name).WantStderr(want).WantNowhere("set the server's URL")
		w.MCP("doctor", name).WantNowhere("Check the address")
	}
}

func TestACallThatNeedsTheModernRevisionGetsIt(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{})
	w.MCP("call", "db", "rpc_error", "--args", `{"code":-32021,"message":"needs tasks"}`).WantStderr("needs tasks")
	db.WantCount("initialize", 1)
	db.WantCount("server/discover", 1)
	db.WantCount("tools/call", 2)
}
