package serve

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
)

const (
	endpointPath = "/mcp"
	// sessionTimeout ends a session that has had no request for this long.
	sessionTimeout = 30 * time.Minute
	headerTimeout  = 10 * time.Second
	// lastWrites is how long the replies to cancelled calls get when the server stops.
	lastWrites = 250 * time.Millisecond
)

// ParseAddress reads HOST:PORT, and refuses any host but loopback.
func ParseAddress(text string) (netip.AddrPort, error) {
	name, portText, err := net.SplitHostPort(text)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return netip.AddrPort{}, fmt.Errorf("%q is not an address such as 127.0.0.1:8700", text)
	}
	ip, ok := loopbackAddress(name)
	if !ok {
		return netip.AddrPort{}, fmt.Errorf("%q is not a loopback address; use 127.0.0.1:%d", text, port)
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

// loopbackAddress asks no resolver, whose answer another party could choose.
func loopbackAddress(name string) (netip.Addr, bool) {
	if strings.EqualFold(name, "localhost") {
		name = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(name)
	return ip, err == nil && ip.IsLoopback()
}

// URL is the endpoint of a server that listens on address.
func URL(address string) string { return "http://" + address + endpointPath }

// ServeListener serves streamable HTTP to clients that have the token, until ctx ends.
func (s *Server) ServeListener(ctx context.Context, listener net.Listener, token string) error {
	web := &http.Server{
		Handler:           guard(token, s.handler()),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       sessionTimeout,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.stop()
	ending, cancel := context.WithTimeout(context.Background(), lastWrites)
	defer cancel()
	_ = web.Shutdown(ending) // Streams of notices never end by themselves.
	return web.Close()
}

// guard lets through only the requests that have the token, and that no web page
// on another origin can have caused.
func guard(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(given))
		target := &url.URL{Host: r.Host}
		switch {
		case !isLoopback(target):
			http.Error(w, "the Host header must name a loopback address", http.StatusForbidden)
		case !allowsOrigins(target, r.Header.Values("Origin")):
			http.Error(w, "requests from other origins are refused", http.StatusForbidden)
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", `Bearer realm="prime"`)
			http.Error(w, "send the token of --token-env-var as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		case r.URL.Path != endpointPath:
			http.Error(w, "the MCP endpoint is "+endpointPath, http.StatusNotFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(u *url.URL) bool {
	_, ok := loopbackAddress(u.Hostname())
	return ok
}

func allowsOrigins(target *url.URL, origins []string) bool {
	for _, text := range origins {
		origin, err := url.Parse(text)
		if err != nil || origin.Scheme != "http" || !isLoopback(origin) || origin.Port() != target.Port() {
			return false
		}
	}
	return true
}

// handler serves both eras. go-sdk needs a handler with sessions for the legacy
// one, and a handler without them for the modern one.
func (s *Server) handler() http.Handler {
	server := func(*http.Request) *mcp.Server { return s.protocol }
	const limitedAlready = -1
	legacy := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
		SessionTimeout:      sessionTimeout,
		MaxRequestBodyBytes: limitedAlready,
	})
	modern := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true,
		MaxRequestBodyBytes:          limitedAlready,
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, host.MaxMessageBytes))
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			http.Error(w, tooLarge(), http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			http.Error(w, "the request was cut short", http.StatusBadRequest)
			return
		}
		body, err = prepareBody(bytes.TrimSpace(body))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		sessionID := r.Header.Get("Mcp-Session-Id")
		if sessionID == "" && r.Header.Get("Mcp-Protocol-Version") >= firstModernVersion {
			modern.ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodDelete {
			s.dismiss(sessionID) // go-sdk would wait for its calls.
		}
		legacy.ServeHTTP(w, r)
	})
}
