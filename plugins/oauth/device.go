package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// pollStep is the interval when the provider names none, and what slow_down adds.
	pollStep = 5 * time.Second
	// slowestPoll is as far as polls that get no reply slow down.
	slowestPoll = time.Minute
)

// deviceLogin runs the device grant (RFC 8628): the person enters a code in a
// browser anywhere, while we poll for the token.
func (f *flow) deviceLogin(ctx context.Context, p *provider, user sdk.Prompter) (*sdk.Credential, error) {
	if p.metadata.text("device_authorization_endpoint") == "" {
		return nil, invalid(`Run "prime mcp login NAME --no-browser", open the address on any machine, and paste the one that it ends up at.`,
			"%s does not offer the device grant", p.issuer)
	}
	// The grant has no use for a redirect URI, but RFC 7591, section 3.2.2, lets a
	// provider refuse to register a client without one.
	c, g, err := f.beginLogin(ctx, p, grantDevice, fmt.Sprintf("http://127.0.0.1:%d/callback", firstPort))
	if err != nil {
		return nil, err
	}
	err = f.deviceGrant(ctx, p, g, c, user)
	if f.dropsOfflineAccess(g, err, user) {
		err = f.deviceGrant(ctx, p, g, c, user)
	}
	if err != nil {
		return nil, err
	}
	return f.finishLogin(ctx, p, g, user)
}

// deviceGrant makes one attempt to get g its token.
func (f *flow) deviceGrant(ctx context.Context, p *provider, g *grant, c *client, user sdk.Prompter) error {
	// RFC 8628 has no PKCE, but Keycloak wants it of a client that must use it in the browser.
	var verifier string
	if slices.Contains(p.metadata.words("code_challenge_methods_supported"), "S256") {
		verifier = oauth2.GenerateVerifier()
		f.secrets.Keep(verifier)
	}
	codes, err := f.requestDeviceCode(ctx, p, g, c, verifier)
	if err != nil {
		return err
	}
	if err := f.showUserCode(codes, user); err != nil {
		return err
	}
	return f.pollForToken(ctx, g, c, codes, verifier)
}

func (f *flow) requestDeviceCode(ctx context.Context, p *provider, g *grant, c *client, verifier string) (document, error) {
	form := url.Values{"client_id": {c.id}}
	if verifier != "" {
		form.Set("code_challenge", oauth2.S256ChallengeFromVerifier(verifier))
		form.Set("code_challenge_method", "S256")
	}
	setIfAny(form, "scope", strings.Join(g.notes.Requested, " "))
	setIfAny(form, "resource", f.resourceFor(p))
	override(form, f.options.extra)
	r, err := f.post(ctx, p.metadata.text("device_authorization_endpoint"), c, form, nil)
	if err != nil {
		return document{}, err
	}
	if !r.succeeded() || r.doc.text("device_code") == "" || r.doc.text("user_code") == "" {
		return document{}, f.replyError(r, "the device grant", "a device code")
	}
	f.secrets.Keep(r.doc.text("device_code"))
	return r.doc, nil
}

func (f *flow) showUserCode(codes document, user sdk.Prompter) error {
	// Google says verification_url.
	page, err := f.web.guard.parse(cmp.Or(codes.text("verification_uri_complete"), codes.text("verification_uri"), codes.text("verification_url")))
	if err != nil {
		return err
	}
	if err := user.OpenURL(page.String()); err != nil {
		return err
	}
	return user.Notify("On that page, enter or confirm this code: " + f.quote(codes.text("user_code")))
}

// pollForToken polls until the person has answered or the code expires. It
// outlasts an outage, since the person may be half way through.
func (f *flow) pollForToken(ctx context.Context, g *grant, c *client, codes document, verifier string) error {
	limit := f.options.loginTimeout()
	limit = min(limit, cmp.Or(codes.seconds("expires_in"), limit))
	// Only the pauses end with the code. A request under way may yet bring the token.
	waiting, cancel := system.WithTimeout(ctx, limit)
	defer cancel()

	var expired error = refused(`Run "prime mcp login NAME --device" for a new code.`, "the login was not finished before its code expired")
	var outage error
	interval := cmp.Or(codes.seconds("interval"), pollStep)
	form := url.Values{"grant_type": {grantDevice}, "device_code": {codes.text("device_code")}}
	setIfAny(form, "code_verifier", verifier)
	for system.Sleep(waiting, interval) {
		r, err := f.requestToken(ctx, g, c, form)
		outage = err
		if isKind(err, sdk.Unavailable) {
			interval = max(interval, min(2*interval, slowestPoll)) // RFC 8628, section 3.5
			continue
		}
		if err != nil {
			return err
		}
		said := f.rejectionIn(r)
		switch {
		case said.code == "slow_down", r.status == http.StatusTooManyRequests:
			interval += pollStep // RFC 8628, section 3.5
		case said.code == "authorization_pending":
		case said.code == "expired_token":
			return expired
		case r.outage() != nil || said.temporary():
			outage = f.replyError(r, "the login", "a token")
		default:
			return f.takeToken(g, r, "the login")
		}
	}
	return cmp.Or(ctx.Err(), outage, expired)
}
