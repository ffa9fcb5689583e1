package httpclient

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// SameOrigin is documented at sdk.SameOrigin.
func SameOrigin(a, b *url.URL) bool { return a.Host != "" && originOf(a) == originOf(b) }

type origin struct{ scheme, host, port string }

func originOf(u *url.URL) origin {
	o := origin{strings.Replace(u.Scheme, "ws", "http", 1), strings.ToLower(u.Hostname()), u.Port()}
	switch {
	case o.port != "":
	case o.scheme == "https":
		o.port = "443"
	default:
		o.port = "80"
	}
	return o
}

// IsLoopback is documented at sdk.IsLoopback.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	if err == nil {
		return address.IsLoopback()
	}
	return isLocalhost(host)
}

func isLocalhost(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// pinLocalhost dials localhost for every name under it, as browsers do. We
// trust those names with plain HTTP, so a DNS server must have no say in them.
func pinLocalhost(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err == nil && isLocalhost(host) {
			address = net.JoinHostPort("localhost", port)
		}
		return dial(ctx, network, address)
	}
}

// Display writes a URL without the parts that may hold a secret.
func Display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
