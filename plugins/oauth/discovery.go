package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/sdk"
)

// A provider is the authorization server of an MCP server.
type provider struct {
	// metadata is its own document (RFC 8414).
	metadata              document
	issuer, tokenEndpoint string
	quirks
	// named is the issuer as the resource metadata wrote it, if there was any.
	named string
	// resource is the server's name for itself, to be sent back untouched.
	resource        string
	resourceScopes  []string
	challengeScopes []string
	// dpop is set if the server takes only tokens that are bound to a key, and
	// serverAlgorithms are those that it takes in a proof, if it says.
	dpop             bool
	serverAlgorithms []string
	// guessed is set when no metadata was found at all.
	guessed bool
	misses  misses
}

func (p *provider) authMethods() []string {
	return p.metadata.words("token_endpoint_auth_methods_supported")
}

func (f *flow) discover(ctx context.Context) (*provider, error) {
	heard, err := f.hearChallenge(ctx, nil)
	if err != nil {
		return nil, err
	}
	// What the server says now outranks what it said when it refused a call.
	needsDPoP := heard.needsDPoP() || (!heard.takesBearer() && f.refusal.needsDPoP())
	p := &provider{
		resource:         display(f.endpoint),
		challengeScopes:  heard.scopes(),
		dpop:             f.options.DPoP || needsDPoP,
		serverAlgorithms: strings.Fields(heard.Param("algs")),
	}
	if err := f.findResource(ctx, p, cmp.Or(heard.Param("resource_metadata"), f.refusal.Param("resource_metadata"))); err != nil {
		return nil, err
	}
	if err := f.findIssuer(ctx, p); err != nil {
		return nil, err
	}
	p.quirks = quirksOf(p.issuer)
	return p, f.checkIssuerUnchanged(p)
}

func (f *flow) findResource(ctx context.Context, p *provider, announced string) error {
	if relative, err := f.endpoint.Parse(announced); err == nil && strings.HasPrefix(announced, "/") {
		announced = relative.String()
	}
	const wellKnown = "/.well-known/oauth-protected-resource"
	at, path := origin(f.endpoint), barePath(f.endpoint)
	candidates := []string{at + wellKnown + f.endpoint.EscapedPath(), at + wellKnown + path, at + wellKnown, at + path + wellKnown}
	usable := func(doc document) bool { return doc.text("authorization_servers") != "" }
	doc, err := f.firstDocument(ctx, []string{announced}, &p.misses, usable)
	if !doc.exists() {
		// Behind a proxy, a server may announce an address that is of no use from outside.
		var laterErr error
		doc, laterErr = f.firstDocument(ctx, slices.DeleteFunc(candidates, func(c string) bool { return c == announced }), &p.misses, usable)
		err = cmp.Or(err, laterErr)
	}
	if !doc.exists() {
		return err
	}
	p.resource = cmp.Or(f.closestResource(doc.values("resource")), doc.text("resource"), p.resource)
	if f.options.Resource == "" && !f.options.OmitResource && !covers(p.resource, f.endpoint) {
		// Its tokens would be good at another server, and this one would get them.
		return invalid(advise("If you trust the server with tokens for it", setting("resource", p.resource)),
			"the server's metadata is for the resource %q, which does not match %s", p.resource, display(f.endpoint))
	}
	p.resourceScopes = doc.words("scopes_supported")
	p.dpop = p.dpop || doc.flag("dpop_bound_access_tokens_required")
	p.named = doc.text("authorization_servers")
	if slices.Contains(doc.values("authorization_servers"), f.options.Issuer) {
		p.named = f.options.Issuer
	}
	return nil
}

// closestResource picks the narrowest of the resources that cover the endpoint. GitLab lists several.
func (f *flow) closestResource(resources []string) string {
	closest := ""
	for _, resource := range resources {
		if covers(resource, f.endpoint) && len(resource) > len(closest) {
			closest = resource
		}
	}
	return closest
}

func (f *flow) findIssuer(ctx context.Context, p *provider) error {
	// Before resource metadata existed, a server was its own issuer.
	expected := cmp.Or(p.named, origin(f.endpoint))
	u, err := url.Parse(expected)
	if err != nil || (u.Host == "" && f.options.Issuer == "") {
		return sdk.Errorf(sdk.Invalid, "the server names the issuer %q, which is not a URL", p.named)
	}
	// A server may name a path under a provider whose metadata is at its root,
	// though RFC 8414, section 3.3, wants the issuer itself.
	candidates := metadataURLs(expected, f.options.Issuer, origin(u))
	if home := f.clientHome(); home.Issuer != "" && home.Issuer == f.options.Issuer && home.Named != p.named {
		// The server points somewhere new, and anyone there could claim to be the trusted issuer.
		candidates = metadataURLs(f.options.Issuer)
	}
	doc, err := f.firstDocument(ctx, candidates, &p.misses, func(doc document) bool {
		forMachines := f.options.unattended() || slices.Contains(doc.words("grant_types_supported"), grantClientCredentials)
		return doc.text("token_endpoint") != "" && (signsPeopleIn(doc) || forMachines)
	})
	switch {
	case err != nil:
		return err
	case doc.exists():
	case p.named != "" || f.options.Issuer != "":
		return p.notFound()
	default:
		p.guessed, doc = true, documentOf(url.Values{
			"issuer":                 {expected},
			"authorization_endpoint": {expected + "/authorize"},
			"token_endpoint":         {expected + "/token"},
			"registration_endpoint":  {expected + "/register"},
		})
	}
	p.metadata, p.issuer, p.tokenEndpoint = doc, doc.text("issuer"), doc.text("token_endpoint")
	return f.checkIssuer(p.issuer, expected)
}

func signsPeopleIn(metadata document) bool {
	return metadata.text("authorization_endpoint") != "" || metadata.text("device_authorization_endpoint") != ""
}

// metadataURLs lists where the metadata of each issuer may be. It passes over what is not a URL.
func metadataURLs(issuers ...string) []string {
	var urls []string
	for _, issuer := range issuers {
		u, err := url.Parse(issuer)
		if err != nil || u.Host == "" {
			continue
		}
		at, path := origin(u), barePath(u)
		urls = append(urls,
			at+"/.well-known/oauth-authorization-server"+path,
			at+"/.well-known/openid-configuration"+path,
			at+path+"/.well-known/openid-configuration",
			at+path+"/.well-known/oauth-authorization-server")
	}
	return urls
}

// misses are the URLs that held no metadata, each with the reason.
type misses []string

func (m *misses) add(address, why string) { *m = append(*m, fmt.Sprintf("%s (%s)", address, why)) }

// firstDocument returns the first usable document among the candidates, if there is
// one. If there is none and a candidate was unavailable, that is the error.
func (f *flow) firstDocument(ctx context.Context, candidates []string, tried *misses, usable func(document) bool) (document, error) {
	var outage error
	for i, address := range candidates {
		if address == "" || slices.Contains(candidates[:i], address) {
			continue
		}
		if u, err := url.Parse(address); err != nil || u.Host == "" {
			tried.add(fmt.Sprintf("%q", address), "not a URL")
			continue
		}
		r, err := f.web.send(ctx, http.MethodGet, address, nil, "")
		switch {
		case err != nil:
			return document{}, err
		case r.outage() != nil:
			outage = cmp.Or(outage, r.outage())
		case !r.succeeded():
			tried.add(r.from, fmt.Sprintf("HTTP %d", r.status))
		case !usable(r.doc):
			tried.add(r.from, fmt.Sprintf("HTTP %d, but not metadata", r.status))
		default:
			return r.doc, nil
		}
	}
	return document{}, outage
}

func (p *provider) notFound() error {
	return invalid(advise("If the server takes a token, add it with --bearer-token-env-var. If you know its provider", "issuer=URL"),
		"found no OAuth metadata; tried %s", strings.Join(p.misses, ", "))
}

// resourceFor returns the resource parameter for a new login at p.
func (f *flow) resourceFor(p *provider) string {
	if p.scopeNamesResource {
		return f.options.Resource
	}
	return f.options.resource(p.resource)
}
