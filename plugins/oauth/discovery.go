package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/prime-mcp/prime/sdk"
)

// A provider is the authorization server of an MCP server.
//
// The documents are oauthex's, but not the fetching: its functions insist on
// exact matches that well-known providers fail, and hide why a URL was no use.
type provider struct {
	oauthex.AuthServerMeta
	// named is the issuer as the resource metadata wrote it, if there was any.
	named string
	// resource is the server's name for itself, to be sent back untouched.
	resource        string
	resourceScopes  []string
	challengeScopes []string
	// guessed is set when no metadata was found at all.
	guessed bool
	// misses are the URLs that held no metadata, each with the reason.
	misses []string
}

func (f *flow) discover(ctx context.Context) (*provider, error) {
	probed, err := f.probe(ctx, nil)
	if err != nil {
		return nil, err
	}
	p := &provider{resource: display(f.endpoint), challengeScopes: probed.scopes}
	if err := f.findResource(ctx, p, cmp.Or(probed.metadataURL, f.refusal.metadataURL)); err != nil {
		return nil, err
	}
	if err := f.findIssuer(ctx, p); err != nil {
		return nil, err
	}
	return p, f.checkIssuerUnchanged(p)
}

// probe makes a harmless request, to hear the server's challenge. A server
// that challenges only some calls gives none, which is no fault.
func (f *flow) probe(ctx context.Context, headers map[string]string) (challenge, error) {
	// The GET is for the older transport, whose URL takes no POST.
	for _, try := range [][2]string{{http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"tools/list"}`}, {http.MethodGet, ""}} {
		req, err := http.NewRequestWithContext(ctx, try[0], f.endpoint.String(), strings.NewReader(try[1]))
		if err != nil {
			return challenge{}, err
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, "+eventStream)
		for name, value := range headers {
			req.Header.Set(name, value)
		}
		resp, err := f.web.client().Do(req)
		if err != nil {
			return challenge{}, f.web.outage(display(f.endpoint), err)
		}
		resp.Body.Close()
		if resp.StatusCode != http.StatusMethodNotAllowed && resp.StatusCode != http.StatusNotFound {
			return parseChallenge(&sdk.Challenge{Status: resp.StatusCode, WWWAuthenticate: resp.Header.Values("WWW-Authenticate")}), nil
		}
	}
	return challenge{}, nil
}

func (f *flow) findResource(ctx context.Context, p *provider, announced string) error {
	root := origin(f.endpoint) + "/.well-known/oauth-protected-resource"
	candidates := []string{announced, root + f.endpoint.EscapedPath(), root + barePath(f.endpoint), root}
	doc, err := firstDocument(ctx, f.web, p, candidates, func(doc *oauthex.ProtectedResourceMetadata) bool {
		return len(doc.AuthorizationServers) > 0
	})
	if doc == nil {
		return err
	}
	p.resource, p.resourceScopes = cmp.Or(doc.Resource, p.resource), doc.ScopesSupported
	if f.options.Resource == "" && !f.options.OmitResource && !covers(p.resource, f.endpoint) {
		// Its tokens would be good at another server, and this one would get them.
		return invalid(advise("If you trust the server with tokens for it", "resource="+shellWord(p.resource)),
			"the server's metadata is for the resource %q, which does not match %s", p.resource, display(f.endpoint))
	}
	p.named = doc.AuthorizationServers[0]
	if slices.Contains(doc.AuthorizationServers, f.options.Issuer) {
		p.named = f.options.Issuer
	}
	return nil
}

func (f *flow) findIssuer(ctx context.Context, p *provider) error {
	// Before resource metadata existed, a server was its own issuer.
	expected, err := url.Parse(cmp.Or(p.named, origin(f.endpoint)))
	if err != nil {
		return sdk.Errorf(sdk.Invalid, "the server names the issuer %q, which is not a URL", p.named)
	}
	candidates := metadataURLs(expected)
	if pinned, err := url.Parse(f.options.Issuer); err == nil && pinned.Host != "" {
		candidates = append(candidates, metadataURLs(pinned)...)
	}
	doc, err := firstDocument(ctx, f.web, p, candidates, func(doc *oauthex.AuthServerMeta) bool {
		return doc.TokenEndpoint != "" && (doc.AuthorizationEndpoint != "" || f.options.unattended())
	})
	switch {
	case err != nil:
		return err
	case doc != nil:
		p.AuthServerMeta = *doc
		return f.checkIssuer(p.Issuer, expected)
	case p.named != "" || f.options.Issuer != "":
		return p.notFound()
	}
	at := expected.String()
	p.guessed = true
	p.AuthServerMeta = oauthex.AuthServerMeta{
		Issuer: at, AuthorizationEndpoint: at + "/authorize", TokenEndpoint: at + "/token", RegistrationEndpoint: at + "/register",
	}
	return nil
}

func metadataURLs(issuer *url.URL) []string {
	at, path := origin(issuer), barePath(issuer)
	return []string{
		at + "/.well-known/oauth-authorization-server" + path,
		at + "/.well-known/openid-configuration" + path,
		at + path + "/.well-known/openid-configuration",
	}
}

// checkIssuer accepts the pinned issuer, or else the expected one or one of
// its ancestors. Any other may belong to another tenant, or to an attacker.
func (f *flow) checkIssuer(declared string, expected *url.URL) error {
	wanted := cmp.Or(f.options.Issuer, expected.String())
	if declared == wanted || f.options.Issuer == "" && covers(declared, expected) {
		return nil
	}
	return invalid(advise("If you trust that issuer", "issuer="+shellWord(declared)),
		"the provider's metadata declares the issuer %q, which does not match %q", declared, wanted)
}

// checkIssuerUnchanged keeps a configured client, and so its secret, from
// being shown to a provider other than the one that it has been used with.
func (f *flow) checkIssuerUnchanged(p *provider) error {
	before := cmp.Or(f.stored.notes.Issuer, f.stored.Issuer)
	if before == "" || before == p.Issuer || before == p.named || f.options.Issuer != "" || f.options.ClientID != f.stored.ClientID {
		return nil
	}
	return invalid(advise("If the client is registered there too", "issuer="+shellWord(p.Issuer)),
		"the client %s belongs to %s, but the server now names the issuer %q", f.stored.ClientID, before, p.Issuer)
}

// firstDocument returns the first usable document among the candidates, or nil.
func firstDocument[T any](ctx context.Context, w *web, p *provider, candidates []string, usable func(*T) bool) (*T, error) {
	for i, address := range candidates {
		if address == "" || slices.Contains(candidates[:i], address) {
			continue
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil || req.URL.Host == "" {
			p.misses = append(p.misses, fmt.Sprintf("%q (not a URL)", address))
			continue
		}
		resp, err := w.client().Do(req)
		if err == nil {
			resp.Body.Close()
		}
		if err := w.outage(display(req.URL), err); err != nil {
			return nil, err
		}
		why := fmt.Sprintf("HTTP %d", w.status)
		if w.status == http.StatusOK {
			if doc := new(T); json.Unmarshal(w.body, doc) == nil && usable(doc) {
				return doc, nil
			}
			why += ", but not metadata"
		}
		p.misses = append(p.misses, fmt.Sprintf("%s (%s)", display(req.URL), why))
	}
	return nil, nil
}

func (p *provider) notFound() error {
	return invalid(advise("If the server takes a token, add it with --bearer-token-env-var. If you know its provider", "issuer=URL"),
		"found no OAuth metadata; tried %s", strings.Join(p.misses, ", "))
}
