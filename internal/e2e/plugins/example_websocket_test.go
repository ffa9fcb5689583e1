package plugins

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// webSocketServer starts a server, on another library than the example's. Its
// path /keyed wants the API key.
func (w world) webSocketServer() (url string, journal testserver.Journal) {
	journal = testserver.Journal(w.WriteFile("websocket.journal", ""))
	server := testserver.New(testserver.Script{Journal: journal})
	sockets := websocket.Server{Handler: func(socket *websocket.Conn) {
		lines, frames := io.Pipe()
		go func() {
			defer frames.Close()
			for frame := ""; websocket.Message.Receive(socket, &frame) == nil; {
				_, _ = io.WriteString(frames, frame+"\n")
			}
		}()
		server.ServeStream(lines, socket)
	}}
	web := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/keyed" && r.Header.Get("Authorization") != "Bearer "+apiKey {
			http.Error(rw, "bad key", http.StatusUnauthorized)
			return
		}
		sockets.ServeHTTP(rw, r)
	}))
	w.t.Cleanup(web.Close)
	w.t.Cleanup(server.Close)
	return "ws" + strings.TrimPrefix(web.URL, "http"), journal
}

func TestWebSocketExample(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	url, journal := w.webSocketServer()
	w.installExample("websocket", "--option", "url="+url)
	w.MCP("add", "live", "--transport", "websocket", "--option", "url="+url+"/keyed", "--auth", "bearer-env", "--auth-option", "variable=ACME_KEY").OK()

	const exact = `{"z":12345678901234567890123,"a":1.10}`
	w.MCP("call", "live", "echo", "--args", exact).OK().WantStdout(exact)
	if got := len(w.MCP("call", "live", "big", "bytes=2000000").OK().Stdout); got < 2000000 {
		t.Errorf("a large result has %d bytes", got)
	}
	w.MCP("call", "live", "write", "then=drop").WantExit(8)
	if n := journal.Count(testserver.Write); n != 1 {
		t.Errorf("the write ran %d times", n)
	}

	w.Env["ACME_KEY"] = "another-key"
	w.MCP("call", "live", "echo").WantExit(4).WantStderr("rejected")
}
