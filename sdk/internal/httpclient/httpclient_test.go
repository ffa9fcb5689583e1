package httpclient

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestIsLoopback(t *testing.T) {
	for _, host := range []string{"localhost", "LocalHost.", "idp.localhost", "a.b.localhost.", "127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"} {
		if !IsLoopback(host) {
			t.Errorf("%q is loopback", host)
		}
	}
	for _, host := range []string{"", "notlocalhost", "localhost.example", "127.0.0.1.example", "0.0.0.0", "10.0.0.1", "2130706433"} {
		if IsLoopback(host) {
			t.Errorf("%q is not loopback", host)
		}
	}
}

// Nothing is dialled: this only asks which proxy would be.
func TestTheChoiceOfProxy(t *testing.T) {
	for _, c := range []struct{ environment, target, want string }{
		{"ALL_PROXY=socks5://all.invalid:1", "https://a.invalid", "socks5://all.invalid:1"},
		{"all_proxy=all.invalid:1", "http://a.invalid", "http://all.invalid:1"},
		{"all_proxy=socks://all.invalid:1", "http://a.invalid", "socks5://all.invalid:1"},
		{"ALL_PROXY=http://all.invalid HTTPS_PROXY=http://own.invalid", "https://a.invalid", "http://own.invalid"},
		{"ALL_PROXY=http://all.invalid HTTP_PROXY=http://own.invalid", "https://a.invalid", "http://all.invalid"},
		{"ALL_PROXY=http://all.invalid NO_PROXY=.invalid", "https://a.invalid", "none"},
		{"ALL_PROXY=http://all.invalid", "http://idp.localhost", "none"},
		{"ALL_PROXY=socks4://user:password@all.invalid", "http://a.invalid", "cannot use the proxy socks4://all.invalid:"},
	} {
		t.Run(c.environment, func(t *testing.T) {
			for _, name := range []string{"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
				t.Setenv(name, "")
				t.Setenv(strings.ToLower(name), "")
			}
			for entry := range strings.FieldsSeq(c.environment) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			target, _ := url.Parse(c.target)
			got := "none"
			proxy, err := proxyFromEnvironment()(&http.Request{URL: target})
			switch {
			case err != nil:
				got = err.Error()
			case proxy != nil:
				got = proxy.String()
			}
			if !strings.HasPrefix(got, c.want) {
				t.Errorf("%s: got %s, want %s", c.target, got, c.want)
			}
		})
	}
}
