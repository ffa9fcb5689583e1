package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/wwwauth"
	"github.com/prime-mcp/prime/sdk"
)

// A challenge is what a server's refusal says about OAuth.
type challenge struct {
	status      int
	code        string
	scopes      []string
	metadataURL string
	// bearer and dpop are the schemes that the server offers.
	bearer, dpop bool
	// algorithms are those that it takes in a DPoP proof, if it says.
	algorithms []string
}

func parseChallenge(refusal *sdk.Challenge) challenge {
	if refusal == nil {
		return challenge{}
	}
	said := wwwauth.Parse(refusal.WWWAuthenticate)
	return challenge{
		status:      refusal.Status,
		code:        said.Param("error"),
		scopes:      strings.Fields(said.Param("scope")),
		metadataURL: said.Param("resource_metadata"),
		bearer:      slices.Contains(said.Schemes, "bearer"),
		dpop:        slices.Contains(said.Schemes, "dpop"),
		algorithms:  strings.Fields(said.Param("algs")),
	}
}

func (c challenge) wantsScope() bool { return c.code == "insufficient_scope" }
func (c challenge) wantsNonce() bool { return c.code == errorUseNonce }

// needsDPoP reports whether the server takes nothing but DPoP.
func (c challenge) needsDPoP() bool { return c.dpop && !c.bearer }

// final reports whether a refreshed token would be refused as well.
func (c challenge) final() bool {
	forbidsAccount := c.status == http.StatusForbidden && c.code != "invalid_token"
	return c.wantsScope() || c.code == errorBadProof || forbidsAccount
}
