package oauth

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/prime-mcp/prime/sdk"
)

// A zone is how far from this machine an address is.
type zone int

const (
	public zone = iota
	private
	loopback
	// reserved holds link-local addresses, where clouds keep their credentials.
	reserved
)

// A guard keeps a server's metadata from pointing us at a place that the
// server could not reach itself. The server's zone is judged by how the user
// wrote its URL, never by what its name resolves to, which it controls.
type guard struct {
	endpoint     *url.URL
	allowPrivate bool
}

func (g guard) exempt(u *url.URL) bool { return g.allowPrivate || sdk.SameOrigin(u, g.endpoint) }

func (g guard) checkURL(u *url.URL) error {
	if err := requireHTTPS(u); err != nil {
		return err
	}
	if g.exempt(u) {
		return nil
	}
	return g.checkZone(u.Hostname(), hostZone(u.Hostname()))
}

// parse reads an address from the provider's documents, and checks it.
func (g guard) parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, notURL(address)
	}
	return u, g.checkURL(u)
}

// checkAddress checks an address that host resolved to.
func (g guard) checkAddress(host, address string) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return g.checkZone(host, addressZone(resolved.Addr()))
}

func (g guard) checkZone(host string, z zone) error {
	if z == public || z == hostZone(g.endpoint.Hostname()) {
		return nil
	}
	return invalid(advise("If your provider is on that network", "allowPrivateNetwork=true"),
		"the server's OAuth metadata points to %s, which is a private address", host)
}

func requireHTTPS(u *url.URL) error {
	if u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && sdk.IsLoopback(u.Hostname())) {
		return nil
	}
	return sdk.Errorf(sdk.Invalid, "OAuth needs HTTPS, except on this machine: refusing %s", display(u))
}

func hostZone(host string) zone {
	if sdk.IsLoopback(host) {
		return loopback
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return addressZone(address)
	}
	return public
}

func addressZone(address netip.Addr) zone {
	address = address.Unmap().WithZone("")
	nat64, carrier := netip.MustParsePrefix("64:ff9b::/96"), netip.MustParsePrefix("100.64.0.0/10")
	if nat64.Contains(address) {
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	switch {
	case address.IsLoopback():
		return loopback
	case address.IsPrivate(), carrier.Contains(address):
		return private
	case !address.IsGlobalUnicast():
		return reserved
	}
	return public
}

// origin writes the start of a URL on u's origin. To compare two, use [sdk.SameOrigin].
func origin(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// covers reports whether inner is outer, or lies below it on the same origin.
// Queries and final slashes do not count.
func covers(outer string, inner *url.URL) bool {
	u, err := url.Parse(outer)
	return err == nil && sdk.SameOrigin(u, inner) && strings.HasPrefix(barePath(inner)+"/", barePath(u)+"/")
}

func barePath(u *url.URL) string { return strings.TrimRight(u.EscapedPath(), "/") }
