package credential

import (
	"net/http"

	"github.com/prime-mcp/prime/internal/base/wwwauth"
	"github.com/prime-mcp/prime/sdk"
)

// A Refusal is a server's challenge to the answer of one generation.
type Refusal struct {
	Challenge  *sdk.Challenge
	Generation uint64
}

// wantsNonce reports whether the server asks only for a new DPoP proof. The
// token is good, and the next request describes the nonce.
func wantsNonce(challenge *sdk.Challenge) bool {
	return hasError(challenge, "use_dpop_nonce")
}

// concernsOneRequest reports whether the challenge says nothing of other
// requests, as is true of a 403 unless it blames the token.
func concernsOneRequest(challenge *sdk.Challenge) bool {
	return challenge != nil && challenge.Status == http.StatusForbidden && !hasError(challenge, "invalid_token")
}

func hasError(challenge *sdk.Challenge, code string) bool {
	return challenge != nil && wwwauth.Parse(challenge.WWWAuthenticate).HasError(code)
}
