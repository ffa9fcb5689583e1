package oauth

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/sdk"
)

// Nothing here connects: the injected dialer stands in for DNS and the network.
func TestMetadataCannotPointAtAPrivateAddress(t *testing.T) {
	const publicServer, localServer = "https://mcp.example/mcp", "http://127.0.0.1:8000/mcp"
	for _, c := range []struct {
		name, endpoint, options string
		target, resolvesTo      string
		want                    string // part of the error; empty if the dial goes ahead
	}{
		{"public name", publicServer, "", "https://id.example/", "203.0.113.7", ""},
		{"private literal", publicServer, "", "https://10.1.2.3/", "10.1.2.3", "private address"},
		{"name of a private address", publicServer, "", "https://id.example/", "192.168.0.9", "private address"},
		{"name of loopback", publicServer, "", "https://id.example/", "127.0.0.1", "private address"},
		{"name of no address", publicServer, "", "https://id.example/", "0.0.0.0", "private address"},
		{"localhost", publicServer, "", "http://LocalHost.:9/", "127.0.0.1", "private address"},
		{"link-local", publicServer, "", "https://id.example/", "169.254.7.7", "private address"},
		{"carrier range", publicServer, "", "https://id.example/", "100.64.0.9", "private address"},
		{"IPv6 unique local", publicServer, "", "https://[fd12::1]/", "fd12::1", "private address"},
		{"IPv4 inside IPv6", publicServer, "", "https://id.example/", "::ffff:10.1.2.3", "private address"},
		{"IPv4 behind NAT64", publicServer, "", "https://id.example/", "64:ff9b::a01:203", "private address"},
		{"another port of the server's name", publicServer, "", "https://mcp.example:8443/", "10.1.2.3", "private address"},
		{"the server's own origin", publicServer, "", "https://mcp.example/token", "10.1.2.3", ""},
		{"opted in", publicServer, `{"allowPrivateNetwork":true}`, "https://id.example/", "10.1.2.3", ""},
		{"private server, private provider", "https://10.1.2.4/mcp", "", "https://id.example/", "10.1.2.3", ""},
		{"local server, local provider", localServer, "", "http://localhost:9/", "::1", ""},
		{"local server, provider under localhost", localServer, "", "http://idp.localhost:9/", "127.0.0.1", ""},
		{"public server, provider under localhost", publicServer, "", "http://idp.localhost:9/", "127.0.0.1", "private address"},
		{"local server, link-local provider", localServer, "", "https://id.example/", "169.254.7.7", "private address"},
		{"plain HTTP", publicServer, `{"allowPrivateNetwork":true}`, "http://id.example/", "203.0.113.7", "needs HTTPS"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, err := newFlow(&sdk.AuthRequest{Endpoint: c.endpoint, Options: sdk.Options(c.options)})
			if err != nil {
				t.Fatal(err)
			}
			var reached bool
			f.web.dial = func(d *net.Dialer, _ context.Context, network, _ string) (net.Conn, error) {
				if d.Control != nil {
					if err := d.Control(network, net.JoinHostPort(c.resolvesTo, "443"), nil); err != nil {
						return nil, &net.OpError{Op: "dial", Err: err}
					}
				}
				reached = true
				return nil, errors.New("would connect")
			}
			for _, method := range []string{http.MethodGet, http.MethodPost} {
				reached = false
				_, err := f.web.send(t.Context(), method, c.target, nil, "")
				allowed := c.want == ""
				if err == nil || reached != allowed || isKind(err, sdk.Invalid) == allowed || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%s: got %v, want %q", method, err, c.want)
				}
			}
		})
	}
}

func TestATokenNeverTravelsInTheClear(t *testing.T) {
	_, err := Plugin{}.Resolve(t.Context(), &sdk.AuthRequest{
		Endpoint: "http://mcp.example/mcp", State: []byte(`{"type":"oauth","access":"a"}`),
	})
	if !isKind(err, sdk.Invalid) || !strings.Contains(err.Error(), "needs HTTPS") {
		t.Errorf("got %v", err)
	}
}
