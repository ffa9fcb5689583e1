package mcpclient

import (
	"net/http"
	"net/http/cookiejar"
)

// withCookies returns next with a cookie jar of its own, in memory. A load
// balancer uses a cookie to keep a session on one machine.
//
// It belongs below the credentials, unlike [http.Client.Jar]. There it sees the
// cookies of a refused request too, and adds to a configured Cookie header.
func withCookies(next http.RoundTripper) http.RoundTripper {
	jar, _ := cookiejar.New(nil) // It never fails.
	return &cookieTransport{jar: jar, next: next}
}

type cookieTransport struct {
	jar  http.CookieJar
	next http.RoundTripper
}

func (t *cookieTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if cookies := t.jar.Cookies(req.URL); len(cookies) > 0 {
		configured := req
		req = req.Clone(req.Context())
		for _, cookie := range cookies {
			if len(configured.CookiesNamed(cookie.Name)) == 0 {
				req.AddCookie(cookie)
			}
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		t.jar.SetCookies(req.URL, resp.Cookies())
	}
	return resp, err
}
