// Package oauth signs in to a server with OAuth 2.1 and keeps the grant alive.
//
// A login finds the provider (discovery.go), settles on a client (client.go)
// and sends a person through the browser (browser.go) or gives them a code to
// enter elsewhere (device.go). From then on Resolve hands out the stored token
// and renews it (refresh.go). Grants that need no person are in machine.go.
// The host does the locking and the storing.
package oauth

import (
	"cmp"
	"context"
	_ "embed"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

//go:embed options.schema.json
var schema []byte

// Plugin is the oauth auth plugin.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{
		Name:        "oauth",
		Version:     sdk.Version,
		Description: "Signs in with OAuth 2.1",
		Options:     schema,
		Features:    []sdk.Feature{sdk.FeatureDevice},
	}
}

// Login implements [sdk.LoginAuth].
func (Plugin) Login(ctx context.Context, req *sdk.AuthRequest, user sdk.Prompter) (*sdk.Credential, error) {
	f, err := newFlow(req)
	if err != nil {
		return nil, err
	}
	if f.options.unattended() {
		return f.machineGrant(ctx)
	}
	p, err := f.discover(ctx)
	if err != nil {
		return nil, err
	}
	if !signsPeopleIn(p.metadata) {
		const options = "grant=client_credentials --auth-option clientId=ID --auth-option clientSecretVariable=VAR"
		return nil, invalid(advise("Get a client and its secret from the provider. Then", options),
			"%s has no sign-in for a person, and gives tokens only for client credentials", p.issuer)
	}
	if req.Device {
		return f.deviceLogin(ctx, p, user)
	}
	return f.browserLogin(ctx, p, user)
}

// Revoke implements [sdk.RevokeAuth].
func (Plugin) Revoke(ctx context.Context, req *sdk.AuthRequest) error {
	f, err := newFlow(req)
	if err != nil {
		return err
	}
	return f.revoke(ctx)
}

// Resolve implements [sdk.Auth].
func (Plugin) Resolve(ctx context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	f, err := newFlow(req)
	if err != nil {
		return nil, err
	}
	// A server that wants a nonce has no quarrel with the token.
	stored, challenged := f.stored, req.Challenge != nil && !f.refusal.wantsNonce()
	switch {
	case challenged && stored.Access != "" && f.refusal.final():
		err := f.forbidden()
		err.Challenge = req.Challenge
		return nil, err
	case f.options.unattended():
		if challenged || !f.machineTokenHolds() {
			return f.machineGrant(ctx)
		}
	case stored.Access == "" && stored.Refresh == "":
		return nil, sdk.Errorf(sdk.AuthRequired, "not signed in")
	case stored.Refresh == "" && challenged:
		return nil, sdk.Errorf(sdk.AuthRequired, "the server rejected the token, and the provider gave no way to refresh it")
	case stored.Refresh == "":
		// The expiry may be another program's guess: let the server be the judge.
		return f.credential(stored, time.Time{})
	case challenged:
		return f.refresh(ctx)
	case stored.due():
		return f.refreshOrCarryOn(ctx)
	}
	return f.credential(stored, stored.renewAt())
}

// credential is what to send with g's token, until the given time.
func (f *flow) credential(g *grant, until time.Time) (*sdk.Credential, error) {
	// The host describes requests only once it has seen PerRequest. Nearly all look like this one.
	request := cmp.Or(f.req.Request, &sdk.HTTPRequest{Method: http.MethodPost, URL: f.endpoint.String()})
	headers, err := g.headers(request)
	if err != nil {
		return nil, err
	}
	return &sdk.Credential{Headers: headers, Expires: until, PerRequest: g.bound(), Secrets: g.secrets()}, nil
}

// credentialToStore is the credential of a grant that has just taken a new token.
func (f *flow) credentialToStore(g *grant) (*sdk.Credential, error) {
	credential, err := f.credential(g, g.renewAt())
	if err != nil {
		return nil, err
	}
	credential.State, credential.Notes, err = g.encode()
	return credential, err
}

// forbidden explains a refusal that a fresh token would not cure.
func (f *flow) forbidden() *sdk.Error {
	const lacksScope = "the server wants a scope that the login lacks: %s"
	needed := f.quote(strings.Join(f.refusal.scopes(), " "))
	lacks := func(scope string) bool { return !slices.Contains(f.stored.notes.Scopes, scope) }
	switch {
	case f.refusal.HasError(errorBadProof):
		return refused("Check this machine's clock, and that the server's URL is the one that it knows itself by.", "the server refuses the DPoP proof")
	case !f.refusal.wantsScope():
		return sdk.Errorf(sdk.AuthRequired, "the server does not allow this with the current login (HTTP %d)", f.refusal.status)
	case f.options.unattended() || needed == "":
		return refused(advise("To ask for more", "scopes=…"), lacksScope, cmp.Or(needed, "it does not say which"))
	case slices.ContainsFunc(f.refusal.scopes(), lacks):
		return sdk.Errorf(sdk.AuthRequired, lacksScope, needed)
	}
	return refused(`Another login will not help. Check the account's permissions with the provider.`,
		"the server wants the scope %s, which the login already has", needed)
}
