package mcpclient

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/wwwauth"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const challengeHeader = "WWW-Authenticate"

// challengeIn returns resp's refusal of the credential, or nil. A bare 403
// page is a firewall's or a proxy's, and no credential would help.
func challengeIn(resp *http.Response) *pb.Challenge {
	challenge := &pb.Challenge{Status: int32(resp.StatusCode)}
	for _, value := range resp.Header.Values(challengeHeader) {
		challenge.WwwAuthenticate = append(challenge.WwwAuthenticate, pb.ValidText(value))
	}
	challengingForbidden := resp.StatusCode == http.StatusForbidden && challenge.WwwAuthenticate != nil
	if resp.StatusCode == http.StatusUnauthorized || challengingForbidden {
		return challenge
	}
	return nil
}

// wantsNonce reports whether the server refused only for want of the nonce that it
// now gives (RFC 9449, section 9).
func wantsNonce(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized && resp.Header.Get(nonceHeader) != "" &&
		wwwauth.Parse(resp.Header.Values(challengeHeader)).HasError("use_dpop_nonce")
}

// promoteDeadToken gives a challenge to a 403 that says invalid_token only in its
// body, where RFC 6750, section 3.1, wants a 401 and the header. A body is no proof
// that a call did not run, so this is only for requests that are safe to repeat.
func promoteDeadToken(req *http.Request, resp *http.Response) {
	if resp.StatusCode != http.StatusForbidden || resp.Header.Get(challengeHeader) != "" || !onlyReads(req) {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, errorBodyBytes)) // What was read will do.
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if gjson.GetBytes(body, "error").Str == "invalid_token" {
		resp.Header.Set(challengeHeader, `Bearer error="invalid_token"`)
	}
}

func onlyReads(req *http.Request) bool {
	var body bytes.Buffer
	copyBody(&body, req)
	method := gjson.GetBytes(body.Bytes(), "method").Str
	return req.Method == http.MethodGet || method == "initialize" || method == "server/discover" || strings.HasSuffix(method, "/list")
}

// copyBody writes req's body to w without using it up, if that can be done.
func copyBody(w io.Writer, req *http.Request) {
	if req.GetBody == nil {
		return
	}
	if body, err := req.GetBody(); err == nil {
		_, _ = io.Copy(w, body) // Both are in memory.
	}
}
