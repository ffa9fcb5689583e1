package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/wwwauth"
)

// A challenge is what a server's refusal says about OAuth.
type challenge struct {
	wwwauth.Challenges
	status int
}

func (c challenge) scopes() []string  { return strings.Fields(c.Param("scope")) }
func (c challenge) wantsScope() bool  { return c.HasError("insufficient_scope") }
func (c challenge) wantsNonce() bool  { return c.HasError(errorUseNonce) }
func (c challenge) takesBearer() bool { return slices.Contains(c.Schemes, "bearer") }

// needsDPoP reports whether the server takes nothing but DPoP.
func (c challenge) needsDPoP() bool { return slices.Contains(c.Schemes, "dpop") && !c.takesBearer() }

// final reports whether a refreshed token would be refused as well.
func (c challenge) final() bool {
	forbidsAccount := c.status == http.StatusForbidden && !c.HasError("invalid_token")
	return c.wantsScope() || c.HasError(errorBadProof) || forbidsAccount
}
