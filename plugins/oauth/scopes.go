package oauth

import (
	"errors"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/sdk"
)

const offlineAccess = "offline_access"

// baseScopes are the configured scopes, else those that the server names. They
// are never the provider's whole list, much of which is for other clients.
func (f *flow) baseScopes(p *provider) []string {
	if len(f.options.Scopes) > 0 {
		return union(f.options.Scopes)
	}
	challenged := p.challengeScopes
	if !f.refusal.wantsScope() {
		challenged = union(challenged, f.refusal.scopes())
	}
	switch {
	case len(challenged) > 0:
		return challenged
	case len(p.resourceScopes) == 0 && p.scopeNamesResource:
		return []string{strings.TrimSuffix(p.resource, "/") + "/.default"}
	}
	return union(p.resourceScopes)
}

// loginScopes returns all that a login asks for, and the part of it that is
// owed to step-up. A step-up keeps what was granted before, and outlasts the
// next login unless the user has chosen the scopes.
func (f *flow) loginScopes(p *provider) (all, steppedUp []string) {
	var earlier notes
	if f.stored.notes.Issuer == p.issuer {
		earlier = f.stored.notes
	}
	all = f.baseScopes(p)
	if len(f.options.Scopes) == 0 || f.refusal.wantsScope() {
		steppedUp = earlier.SteppedUp
	}
	if f.refusal.wantsScope() {
		all, steppedUp = union(all, earlier.Scopes), union(steppedUp, f.refusal.scopes())
	}
	all = union(all, steppedUp)
	// Sent alone, offline_access would take the place of the provider's default scopes.
	if len(f.options.Scopes) == 0 && len(all) > 0 && slices.Contains(p.metadata.words("scopes_supported"), offlineAccess) {
		all = union(all, []string{offlineAccess})
	}
	return all, steppedUp
}

// dropsOfflineAccess takes offline_access from what g asks for, if err may be
// a refusal of it, and reports whether it did. Keycloak lists that scope, and then
// refuses it to some clients (invalid_scope) and some users (not_allowed).
func (f *flow) dropsOfflineAccess(g *grant, err error, user sdk.Prompter) bool {
	refusal, _ := errors.AsType[rejected](err)
	said := refusal.said
	ours := slices.Contains(g.notes.Requested, offlineAccess) && !slices.Contains(union(f.options.Scopes), offlineAccess)
	blamed := said.code == "invalid_scope" || said.code == "not_allowed" || said.mentions("offline")
	if !ours || !blamed {
		return false
	}
	rest := slices.DeleteFunc(slices.Clone(g.notes.Requested), func(scope string) bool { return scope == offlineAccess })
	g.notes.Requested, g.notes.Scopes = rest, rest
	return user.Notify("The provider may not allow "+offlineAccess+" ("+said.text+"). Trying again without it.") == nil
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
