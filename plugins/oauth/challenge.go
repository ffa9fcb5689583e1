package oauth

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"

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

// challengePart matches a parameter and its value, or else a bare word such as a scheme.
var challengePart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w-]+)(?:\s*(=)\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?`)
})

// parseChallenge picks out what it can: servers often leave out commas and quotes.
func parseChallenge(refusal *sdk.Challenge) challenge {
	if refusal == nil {
		return challenge{}
	}
	c := challenge{status: refusal.Status}
	params := map[string]string{}
	for _, header := range refusal.WWWAuthenticate {
		for _, part := range challengePart().FindAllStringSubmatch(header, -1) {
			name, equals, quoted, bare := strings.ToLower(part[1]), part[2], part[3], part[4]
			switch {
			case equals != "":
				params[name] = cmp.Or(params[name], strings.ReplaceAll(quoted, `\`, ""), bare)
			case name == "bearer":
				c.bearer = true
			case name == "dpop":
				c.dpop = true
			}
		}
	}
	c.code, c.metadataURL = params["error"], params["resource_metadata"]
	c.scopes, c.algorithms = strings.Fields(params["scope"]), strings.Fields(params["algs"])
	return c
}

func (c challenge) wantsScope() bool { return c.code == "insufficient_scope" }
func (c challenge) wantsNonce() bool { return c.code == errorUseNonce }

// needsDPoP reports whether the server takes nothing but DPoP.
func (c challenge) needsDPoP() bool { return c.dpop && !c.bearer }

// final reports whether a refreshed token would be refused as well.
func (c challenge) final() bool {
	return c.wantsScope() || c.code == errorBadProof || c.status == http.StatusForbidden && c.code != "invalid_token"
}
