package httpclient

import (
	"cmp"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/net/http/httpproxy"

	"github.com/prime-mcp/prime/internal/contract/fault"
)

// proxyFromEnvironment is [http.ProxyFromEnvironment], with $ALL_PROXY for a
// scheme that has no variable of its own. Loopback is never proxied.
func proxyFromEnvironment() func(*http.Request) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy = cmp.Or(config.HTTPProxy, all)
	config.HTTPSProxy = cmp.Or(config.HTTPSProxy, all)
	proxyFor := config.ProxyFunc()
	return func(req *http.Request) (*url.URL, error) {
		if IsLoopback(req.URL.Hostname()) {
			return nil, nil
		}
		proxy, err := proxyFor(req.URL)
		if proxy == nil {
			return nil, err
		}
		return supportedProxy(*proxy)
	}
}

func supportedProxy(proxy url.URL) (*url.URL, error) {
	switch proxy.Scheme {
	case "http", "https", "socks5", "socks5h":
	case "socks": // GNOME writes this.
		proxy.Scheme = "socks5"
	default:
		return nil, &fault.Error{
			Kind:    fault.Invalid,
			Message: "cannot use the proxy " + Display(&proxy) + ": its scheme is not http, https, socks5 or socks5h",
			Hint:    "Correct $HTTPS_PROXY, $HTTP_PROXY or $ALL_PROXY, or add the host to $NO_PROXY.",
		}
	}
	return &proxy, nil
}
