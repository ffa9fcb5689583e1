package testidp

import (
	"net/url"
	"slices"
	"strings"
)

// Keycloak says which of Keycloak 26's refusals to imitate.
type Keycloak struct {
	// ClientLacksOfflineAccess refuses that scope as it is asked for.
	ClientLacksOfflineAccess bool
	// UserLacksOfflineAccess refuses it only at the token endpoint.
	UserLacksOfflineAccess bool
	// EnforcePKCE demands a challenge in the device grant too.
	EnforcePKCE bool
}

func asksOffline(scope string) bool { return slices.Contains(strings.Fields(scope), "offline_access") }

// refusesRequest returns the error for an authorization request, or nil.
func (k Keycloak) refusesRequest(form url.Values) Document {
	switch {
	case k.ClientLacksOfflineAccess && asksOffline(form.Get("scope")):
		return Document{"error": "invalid_scope", "error_description": "Invalid scopes: " + form.Get("scope")}
	case k.EnforcePKCE && !form.Has("code_challenge_method"):
		return Document{"error": "invalid_request", "error_description": "Missing parameter: code_challenge_method"}
	}
	return nil
}

// refusesToken returns the error for a grant that is about to get its tokens, or nil.
func (k Keycloak) refusesToken(g *grant) Document {
	if k.UserLacksOfflineAccess && asksOffline(g.scope) {
		return Document{"error": "not_allowed", "error_description": "Offline tokens not allowed for the user or client"}
	}
	return nil
}
