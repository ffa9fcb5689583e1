package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/prime-mcp/prime/sdk"
)

const offlineAccess = "offline_access"

// A challenge is what a server's refusal says about OAuth.
type challenge struct {
	status      int
	code        string
	scopes      []string
	metadataURL string
}

func parseChallenge(refusal *sdk.Challenge) challenge {
	if refusal == nil {
		return challenge{}
	}
	for _, header := range refusal.WWWAuthenticate {
		// One that cannot be parsed tells us nothing; the well-known URLs remain.
		parsed, _ := oauthex.ParseWWWAuthenticate([]string{header})
		for _, c := range parsed {
			if c.Scheme == "bearer" {
				return challenge{refusal.Status, c.Params["error"], strings.Fields(c.Params["scope"]), c.Params["resource_metadata"]}
			}
		}
	}
	return challenge{status: refusal.Status}
}

func (c challenge) wantsScope() bool { return c.code == "insufficient_scope" }

// final reports whether a refreshed token would be refused as well.
func (c challenge) final() bool { return c.status == http.StatusForbidden || c.wantsScope() }

// baseScopes are the configured scopes, else those that the server names. They
// are never the provider's whole list, much of which is for other clients.
func (f *flow) baseScopes(p *provider) []string {
	if len(f.options.Scopes) > 0 {
		return union(f.options.Scopes)
	}
	challenged := p.challengeScopes
	if !f.refusal.wantsScope() {
		challenged = union(challenged, f.refusal.scopes)
	}
	if len(challenged) > 0 {
		return challenged
	}
	return union(p.resourceScopes)
}

// loginScopes returns all that a login asks for, and the part of it that is
// owed to step-up. A step-up keeps what was granted before, and outlasts the
// next login unless the user has chosen the scopes.
func (f *flow) loginScopes(p *provider) (all, steppedUp []string) {
	var earlier notes
	if f.stored.notes.Issuer == p.Issuer {
		earlier = f.stored.notes
	}
	all = f.baseScopes(p)
	if len(f.options.Scopes) == 0 || f.refusal.wantsScope() {
		steppedUp = earlier.SteppedUp
	}
	if f.refusal.wantsScope() {
		all, steppedUp = union(all, earlier.Scopes), union(steppedUp, f.refusal.scopes)
	}
	all = union(all, steppedUp)
	if slices.Contains(p.ScopesSupported, offlineAccess) {
		all = union(all, []string{offlineAccess})
	}
	return all, steppedUp
}

// union lists each scope once, in the order first met.
func union(lists ...[]string) []string {
	var all []string
	for _, scope := range strings.Fields(strings.Join(slices.Concat(lists...), " ")) {
		if !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}
