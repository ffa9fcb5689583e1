package catalog

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/prime-mcp/prime/sdk"
)

// parseEndpoint accepts https, and http on loopback. Its errors complete the
// sentence "the URL …" and never quote it, since it may hold a password.
func parseEndpoint(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "":
		return nil, errors.New("must look like https://mcp.example.com/mcp")
	case u.User != nil:
		return nil, errors.New("must not hold a user name or password")
	case strings.Contains(raw, "#"):
		return nil, errors.New("must not have a fragment")
	case u.Scheme != "https" && (u.Scheme != "http" || !sdk.IsLoopback(u.Hostname())):
		return nil, errors.New("must use https, or http on a loopback address")
	}
	return u, nil
}

// isPublic reports whether u names neither this machine nor a private network,
// as far as its text shows.
func isPublic(u *url.URL) bool {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().IsGlobalUnicast() && !addr.Unmap().IsPrivate()
	}
	// Resolvers read a numeric ending, as in 127.1 or 0x7f000001, as an address.
	last := host[strings.LastIndex(host, ".")+1:]
	return !sdk.IsLoopback(host) && !consistsOf(last, digits) && !strings.HasPrefix(last, "0x")
}
