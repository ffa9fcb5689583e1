package serve

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	endpointPath  = "/mcp"
	headerTimeout = 10 * time.Second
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
		Handler:           guard(token, s.opts.Origins, &endpoint{server: s}),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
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
// can have caused unless it is on one of origins.
func guard(token string, origins []string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(given))
		target := &url.URL{Host: r.Host}
		fromAllowedPage := len(r.Header.Values("Origin")) == 1 && slices.Contains(origins, r.Header.Get("Origin"))
		if fromAllowedPage {
			allowPage(w.Header(), r.Header)
		}
		switch {
		case !isLoopback(target):
			http.Error(w, "the Host header must name a loopback address", http.StatusForbidden)
		case !fromAllowedPage && !areOwnOrigin(target, r.Header.Values("Origin")):
			http.Error(w, "requests from other origins are refused; see --allow-origin", http.StatusForbidden)
		case fromAllowedPage && r.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent) // A browser sends no token with its preflight.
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

// allowPage lets a page make the request that it asks for, and read the response.
func allowPage(response, request http.Header) {
	response.Set("Access-Control-Allow-Origin", request.Get("Origin"))
	response.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	response.Set("Access-Control-Allow-Headers", request.Get("Access-Control-Request-Headers"))
	response.Set("Access-Control-Allow-Private-Network", "true")
	response.Set("Access-Control-Expose-Headers", sessionHeader+", WWW-Authenticate")
	response.Set("Vary", "Origin")
}

// ParseOrigin returns one web origin as a browser writes it.
func ParseOrigin(text string) (string, error) {
	origin := strings.TrimSuffix(strings.ToLower(text), "/")
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
		return "", fmt.Errorf("%q is not one origin, such as https://app.example", text)
	}
	defaultPorts := map[string]string{"http": ":80", "https": ":443"}
	return strings.TrimSuffix(origin, defaultPorts[u.Scheme]), nil
}

func isLoopback(u *url.URL) bool {
	_, ok := loopbackAddress(u.Hostname())
	return ok
}

func areOwnOrigin(target *url.URL, origins []string) bool {
	for _, text := range origins {
		origin, err := url.Parse(text)
		if err != nil || origin.Scheme != "http" || !isLoopback(origin) || origin.Port() != target.Port() {
			return false
		}
	}
	return true
}
