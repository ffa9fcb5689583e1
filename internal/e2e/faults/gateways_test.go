package faults

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// A gateway stands before a server. It may answer a request, or pass it to next.
type gateway func(w http.ResponseWriter, r *http.Request, body string, next http.Handler)

// serveBehind saves a legacy HTTP server that is reached through front.
func (s *scene) serveBehind(front gateway, extra ...fields) *primetest.Server {
	s.server = s.HTTP(script{Era: testserver.Legacy}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			front(w, r, string(body), next)
		})
	})
	s.entry = s.server.Fields()
	s.set(extra...)
	return s.server
}

func TestGatewayMayKnowFewerRevisionsThanItsServer(t *testing.T) {
	s := newScene(t, json2025)
	s.serveBehind(func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		if r.Header.Get("Mcp-Protocol-Version") > "2025-06-18" {
			http.Error(w, "Bad Request: Unsupported protocol version", http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	primetest.WantEqual(t, "revision", s.report().Version, "2025-06-18")
}

func TestServerThatRefusesModesOfElicitationCanStillAsk(t *testing.T) {
	statuses := map[string]int{"200": http.StatusOK, "400": http.StatusBadRequest, "500": http.StatusInternalServerError}
	each(t, statuses, func(t *testing.T, status int) {
		s := newScene(t, json2025)
		s.serveBehind(func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
			if !strings.Contains(body, `"elicitation":{"form"`) {
				next.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(status)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"Unrecognized field form"}}`)
		})
		(<-s.attended().startAs("me", "elicit", "{}")).wantAsked(t, 1, `"name":"me"`)
	})
}

func TestCompressedRepliesAreRead(t *testing.T) {
	type compressor func(io.Writer) io.WriteCloser
	for encoding, compress := range map[string]compressor{
		"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	} {
		t.Run(encoding, func(t *testing.T) {
			s := newScene(t, json2025)
			s.serveBehind(func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
				if r.Method != http.MethodPost {
					next.ServeHTTP(w, r)
					return
				}
				plain := httptest.NewRecorder()
				next.ServeHTTP(plain, r)
				maps.Copy(w.Header(), plain.Header())
				w.Header().Del("Content-Length")
				w.Header().Set("Content-Encoding", encoding)
				w.WriteHeader(plain.Code)
				body := compress(w)
				defer body.Close()
				_, _ = plain.Body.WriteTo(body)
			}, fields{"headers": map[string]string{"Accept-Encoding": "gzip, deflate"}})
			s.call("say", "text=unpacked").OK().WantStdout("unpacked")
		})
	}
}

func TestEventStreamIsAskedForUncompressed(t *testing.T) {
	s := newScene(t, olderSSE)
	server := s.serveBehind(func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			<-r.Context().Done() // A compressor holds events back until its buffer fills.
			return
		}
		next.ServeHTTP(w, r)
	})
	s.set(fields{"type": "sse", "url": server.SSEURL, "startupTimeoutMs": 10_000})
	s.call("say", "text=heard").OK().WantStdout("heard")
}

func TestHostHeaderIsSent(t *testing.T) {
	s := newScene(t, json2025)
	s.serveBehind(func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		if r.Host != "tracker.invalid" {
			http.Error(w, "Invalid Host header", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	}, fields{"headers": map[string]string{"Host": "tracker.invalid"}})
	s.call("echo").OK()
}

func TestEndpointOnAnotherOriginIsRefusedWithItsCure(t *testing.T) {
	s := newScene(t, olderSSE)
	server := s.serveBehind(func(w http.ResponseWriter, r *http.Request, _ string, _ http.Handler) {
		fmt.Fprintf(w, "event: endpoint\ndata: http://%s/messages\n\n", strings.Replace(r.Host, "127.0.0.1", "localhost", 1))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	s.set(fields{"type": "sse", "url": server.SSEURL})
	s.call("echo").WantExit(primetest.ExitUnreachable).WantStderr("not on the origin", strings.Replace(server.SSEURL, "127.0.0.1", "localhost", 1))
}
