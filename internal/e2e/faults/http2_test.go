package faults

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// net/http sends a request again after this reset, though the server may have run it.
func TestWriteWhoseStreamIsResetRunsOnce(t *testing.T) {
	s := newScene(t, wire{})
	journal := testserver.Journal(filepath.Join(s.TempDir, "journal"))
	mcp := testserver.New(script{Era: testserver.Modern, NoNotices: true, Journal: journal})
	defer mcp.Close()
	web := httptest.NewUnstartedServer(nil)
	web.EnableHTTP2 = true
	web.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { resetToolCalls(conn, mcp) },
	}
	web.StartTLS()
	defer web.Close()
	s.Env["PRIME_MCP_CA_FILE"] = s.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	s.SetServer(name, fields{"url": web.URL + "/mcp"})

	s.call("write").WantExit(primetest.ExitUnknown)
	primetest.WantEqual(t, "writes", journal.Count(testserver.Write), 1)
}

// resetToolCalls serves HTTP/2 by hand, as no handler can choose the code of a reset.
func resetToolCalls(conn io.ReadWriter, handler http.Handler) {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	_ = framer.WriteSettings()
	var header http.Header
	var body []byte
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return
		}
		switch frame := frame.(type) {
		case *http2.MetaHeadersFrame:
			header, body = http.Header{}, nil
			for _, field := range frame.RegularFields() {
				header.Add(field.Name, field.Value)
			}
		case *http2.DataFrame:
			if body = append(body, frame.Data()...); !frame.StreamEnded() {
				continue
			}
			req, reply := httptest.NewRequest(http.MethodPost, "/mcp", bytes.NewReader(body)), httptest.NewRecorder()
			req.Header = header
			handler.ServeHTTP(reply, req)
			if bytes.Contains(body, []byte("tools/call")) {
				_ = framer.WriteRSTStream(frame.StreamID, http2.ErrCodeProtocol)
				continue
			}
			var block bytes.Buffer
			_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: ":status", Value: strconv.Itoa(reply.Code)})
			_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: frame.StreamID, BlockFragment: block.Bytes(), EndHeaders: true})
			_ = framer.WriteData(frame.StreamID, true, reply.Body.Bytes())
		}
	}
}
