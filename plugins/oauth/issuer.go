package oauth

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
)

// checkIssuer accepts the pinned issuer, or else the expected one or one of
// its ancestors. Any other may belong to another tenant, or to an attacker.
func (f *flow) checkIssuer(declared, expected string) error {
	wanted := cmp.Or(f.options.Issuer, expected)
	if declared == wanted || resolvesAlias(declared, wanted) {
		return nil
	}
	if u, err := url.Parse(expected); err == nil && f.options.Issuer == "" && covers(declared, u) {
		return nil
	}
	return invalid(advise("If you trust that issuer", setting("issuer", declared)),
		"the provider's metadata declares the issuer %q, which does not match %q", declared, wanted)
}

// issued reports whether iss, from the answer to a login, is p. Only the
// placeholder that Entra declares for all its tenants matches more than itself.
func (p *provider) issued(iss string) bool {
	anyTenant := strings.Contains(p.issuer, "/{tenantid}/")
	return iss == p.issuer || (anyTenant && resolvesAlias(iss, p.issuer))
}

// A home is the provider that a configured client has been used with. The host
// keeps it through a logout.
type home struct {
	Client string `json:"client"`
	Issuer string `json:"issuer"`
	// Named is the issuer as the server named it.
	Named string `json:"named,omitempty"`
}

// clientHome returns the home of the configured client, or the zero value.
func (f *flow) clientHome() home {
	var kept notes
	_ = json.Unmarshal(f.req.Notes, &kept) // Notes may be lost.
	id := f.options.ClientID
	switch id {
	case "":
		return home{}
	case kept.Home.Client:
		return kept.Home
	case f.stored.ClientID:
		// Prime Agent or an earlier release made the login.
		return home{id, cmp.Or(f.stored.notes.Issuer, f.stored.Issuer), f.stored.Issuer}
	}
	return home{}
}

// checkIssuerUnchanged keeps a configured client, and so its secret, from being
// shown to another provider until the user names that provider.
func (f *flow) checkIssuerUnchanged(p *provider) error {
	before := f.clientHome()
	if before.Issuer == "" || before.Issuer == p.issuer || before.Issuer == p.named || f.options.Issuer != "" {
		return nil
	}
	return invalid(advise("If the client is registered there too", setting("issuer", p.issuer)),
		"the client %s belongs to %s, but the server now names the issuer %q", before.Client, before.Issuer, p.issuer)
}
