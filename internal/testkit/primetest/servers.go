package primetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// A Server is a scripted server in a world. Unless its script names a journal,
// it is given one; os.DevNull turns that off.
type Server struct {
	testserver.Journal
	// Command starts a stdio server.
	Command []string
	// URL is the streamable HTTP endpoint, and SSEURL the older one.
	URL, SSEURL string
	// Handler is the running HTTP server.
	Handler *testserver.Server

	t testing.TB
}

// Fields returns the server's entry for settings.json.
func (s *Server) Fields() Fields {
	if s.URL != "" {
		return Fields{"type": "http", "url": s.URL}
	}
	return Fields{"type": "stdio", "command": s.Command[0], "args": s.Command[1:]}
}

// Await waits until the journal holds an event at least n times.
func (s *Server) Await(event string, n int) {
	s.t.Helper()
	Eventually(s.t, fmt.Sprintf("%d of %q in the journal", n, event), func() bool { return s.Count(event) >= n })
}

// WantCount checks that the journal holds an event exactly n times.
func (s *Server) WantCount(event string, n int) {
	s.t.Helper()
	if got := s.Count(event); got != n {
		s.t.Errorf("the server saw %q %d times, want %d\njournal: %s", event, got, n, excerpt(fmt.Sprint(s.Entries())))
	}
}

// Stdio prepares a stdio server without saving it in the settings.
func (w *World) Stdio(script testserver.Script) *Server {
	w.t.Helper()
	s := w.newServer(&script)
	s.Command = []string{ServerBinary(w.t), "-script", "@" + w.WriteFile(w.newFile("script"), script.JSON())}
	return s
}

// HTTP starts an HTTP server on loopback without saving it in the settings. The
// first middleware is the outermost.
func (w *World) HTTP(script testserver.Script, middleware ...func(http.Handler) http.Handler) *Server {
	w.t.Helper()
	s := w.newServer(&script)
	s.Handler = testserver.New(script)
	var handler http.Handler = s.Handler
	for _, wrap := range slices.Backward(middleware) {
		handler = wrap(handler)
	}
	web := httptest.NewServer(handler)
	w.t.Cleanup(web.Close)
	w.t.Cleanup(s.Handler.Close)
	s.URL, s.SSEURL = web.URL+"/mcp", web.URL+"/sse"
	return s
}

// AddStdio saves a stdio server under name, with any further fields.
func (w *World) AddStdio(name string, script testserver.Script, fields ...Fields) *Server {
	w.t.Helper()
	return w.add(name, w.Stdio(script), fields)
}

// AddHTTP starts an HTTP server and saves it under name, with any further fields.
func (w *World) AddHTTP(name string, script testserver.Script, fields ...Fields) *Server {
	w.t.Helper()
	return w.add(name, w.HTTP(script), fields)
}

func (w *World) add(name string, s *Server, fields []Fields) *Server {
	w.t.Helper()
	w.SetServer(name, append([]Fields{s.Fields()}, fields...)...)
	return s
}

func (w *World) newServer(script *testserver.Script) *Server {
	w.t.Helper()
	if script.Journal == "" {
		script.Journal = testserver.Journal(w.newFile("journal"))
	}
	return &Server{Journal: script.Journal, t: w.t}
}

func (w *World) newFile(prefix string) string {
	w.t.Helper()
	file, err := os.CreateTemp(w.root, prefix)
	Check(w.t, err)
	Check(w.t, file.Close())
	return file.Name()
}
