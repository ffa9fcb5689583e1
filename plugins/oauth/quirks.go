package oauth

import (
	"net/url"
	"regexp"
	"strings"
)

// quirks are what a well-known provider needs, and its metadata does not say.
type quirks struct {
	// params are added to the authorization request. An empty value removes one.
	params url.Values
	// scopeNamesResource is set if it refuses the resource parameter. It then
	// needs a scope in every request, a refresh included, to tell what the token is for.
	scopeNamesResource bool
	// silentPKCE is set if it supports S256 without saying so.
	silentPKCE bool
	// tenantAliases is set if an issuer may be looked up by an alias of its tenant.
	tenantAliases bool
}

// quirksOf looks a provider up by its issuer, or by any other URL on that host.
func quirksOf(issuer string) quirks {
	u, err := url.Parse(issuer)
	if err != nil {
		return quirks{}
	}
	switch strings.ToLower(u.Hostname()) {
	case "accounts.google.com":
		// Google gives a refresh token only for offline access, and only just after the user consents.
		return quirks{params: url.Values{"access_type": {"offline"}, "prompt": {"consent"}}}
	case "login.microsoftonline.com", "login.microsoftonline.us", "login.partner.microsoftonline.cn", "login.chinacloudapi.cn":
		// Microsoft Entra. Where only an administrator may consent, prompt=consent stops everyone else.
		return quirks{params: url.Values{"prompt": {""}}, scopeNamesResource: true, silentPKCE: true, tenantAliases: true}
	}
	return quirks{}
}

// resolvesAlias reports whether issuer is what Entra calls the one looked up as
// alias. An alias has a domain, "common" or the like in place of a tenant's id,
// and resolves to an id or to the placeholder for any. An id resolves to nothing else.
func resolvesAlias(issuer, alias string) bool {
	const tenantID = `[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`
	parts := strings.SplitN(strings.TrimSuffix(alias, "/"), "/", 5) // https:, "", host, tenant, version
	if !quirksOf(alias).tenantAliases || len(parts) < 5 || regexp.MustCompile(tenantID).MatchString(parts[3]) {
		return false
	}
	host, version := strings.Join(parts[:3], "/"), parts[4]
	pattern := "^" + regexp.QuoteMeta(host) + `/(\{tenantid\}|` + tenantID + `)/` + regexp.QuoteMeta(version) + "$"
	matched, _ := regexp.MatchString(pattern, issuer) // A host that is not UTF-8 matches nothing.
	return matched
}
