package oauth

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/prime-mcp/prime/sdk"
)

const (
	// refreshMargin and guessedLifetime are Prime Agent's, which reads "expires" too.
	refreshMargin   = 5 * time.Minute
	guessedLifetime = time.Hour
	// never is the last day of the year 9999, in Unix milliseconds.
	never = 253402214400000
)

// A grant is an entry of auth.json, field for field as Prime Agent writes it.
type grant struct {
	Type                  string  `json:"type"`
	Access                string  `json:"access"`
	Refresh               string  `json:"refresh"`
	Expires               float64 `json:"expires"` // whole when we write it
	TokenEndpoint         string  `json:"tokenEndpoint,omitempty"`
	ClientID              string  `json:"clientId,omitempty"`
	Resource              string  `json:"resource,omitempty"`
	Issuer                string  `json:"issuer,omitempty"`
	AudienceMode          string  `json:"audienceMode,omitempty"`
	ClientRegistration    string  `json:"clientRegistration,omitempty"`
	ClientAuthMethod      string  `json:"clientAuthMethod,omitempty"`
	ClientSecret          string  `json:"clientSecret,omitempty"`
	ClientSecretExpiresAt int64   `json:"clientSecretExpiresAt,omitempty"`
	RedirectURI           string  `json:"redirectUri,omitempty"`

	notes notes
	raw   json.RawMessage // the entry as it was stored, with others' fields
}

// notes are the facts about a grant that its entry has no place for.
type notes struct {
	// Client is the client id of the login that the notes describe.
	Client string `json:"client,omitempty"`
	// Account is who signed in, if the provider said. The host shows it.
	Account string `json:"account,omitempty"`
	// Issuer is the one that the provider declared.
	Issuer string `json:"issuer,omitempty"`
	// Resource is what was sent to a provider with no resource metadata.
	Resource string   `json:"resource,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	// SteppedUp are the scopes that the server asked for after the first login.
	SteppedUp []string `json:"steppedUp,omitempty"`
	// Renewable tells the host that an expired token needs no person.
	Renewable bool `json:"renewable,omitempty"`
	// Options is a digest of the options that a renewable token came from.
	Options string `json:"options,omitempty"`

	// Token is a digest of the access token that the next two describe.
	Token      string `json:"token,omitempty"`
	Guessed    bool   `json:"lifetimeGuessed,omitempty"`
	ValidUntil int64  `json:"validUntil,omitempty"`
}

// newGrant starts the entry for a token that p will issue to c.
func (f *flow) newGrant(p *provider, c *client, scopes []string) *grant {
	g := &grant{
		Type: "oauth", TokenEndpoint: p.TokenEndpoint, ClientID: c.id, ClientRegistration: c.registration,
		notes: notes{Issuer: p.Issuer, Scopes: scopes},
	}
	if c.method != methodPrivateKey {
		g.ClientAuthMethod = c.method
	}
	if c.registration == registeredDynamically {
		g.ClientSecret, g.ClientSecretExpiresAt = c.secret, c.secretExpires
	}
	// The entry has both resource and issuer, from resource metadata, or neither.
	if resource := f.options.resource(p.resource); p.named == "" || resource == "" {
		g.notes.Resource = resource
	} else {
		g.Resource, g.Issuer, g.AudienceMode = resource, p.named, "exact"
		if strings.TrimSuffix(resource, "/") == origin(f.endpoint) && resource != f.req.Endpoint {
			g.AudienceMode = "origin"
		}
	}
	return g
}

// readGrant returns an empty grant if the stored entry is not one.
func readGrant(req *sdk.AuthRequest) *grant {
	g := &grant{raw: req.State}
	if json.Unmarshal(req.State, g) != nil || g.Type != "oauth" {
		return &grant{}
	}
	// Another program may have logged in, or refreshed, since the notes were made.
	if json.Unmarshal(req.Notes, &g.notes) != nil || g.notes.Client != g.ClientID {
		g.notes = notes{}
	}
	if g.notes.Token != g.tokenDigest() {
		g.notes.Guessed, g.notes.ValidUntil = false, 0
	}
	return g
}

func (g *grant) tokenDigest() string { return digest(fmt.Appendf(nil, "%s %.0f", g.Access, g.Expires)) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// renewAt is zero for a token that is good until the server says otherwise.
func (g *grant) renewAt() time.Time {
	if g.notes.Guessed || g.Expires >= never {
		return time.Time{}
	}
	return time.UnixMilli(int64(g.Expires))
}

func (g *grant) due() bool {
	at := g.renewAt()
	return g.Access == "" || !at.IsZero() && !time.Now().Before(at)
}

func (g *grant) credential(until time.Time) *sdk.Credential {
	return &sdk.Credential{
		Headers: map[string]string{"Authorization": "Bearer " + g.Access},
		Expires: until,
		Secrets: slices.DeleteFunc([]string{g.Access, g.Refresh, g.ClientSecret}, func(s string) bool { return s == "" }),
	}
}

// accept takes a new token into the grant, and returns it for use and storage.
func (g *grant) accept(token *oauth2.Token) (*sdk.Credential, error) {
	g.Access, g.Refresh = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh)
	if granted, _ := token.Extra("scope").(string); granted != "" {
		g.notes.Scopes = strings.Fields(granted)
	}
	g.notes.Account = cmp.Or(account(token), g.notes.Account)
	g.setExpiry(token.Expiry)
	g.notes.Client, g.notes.Token = g.ClientID, g.tokenDigest()

	credential := g.credential(g.renewAt())
	entry, err := json.Marshal(g)
	if err != nil {
		return nil, err
	}
	credential.State = overlay(g.raw, entry)
	credential.Notes, err = json.Marshal(g.notes)
	return credential, err
}

// account reads a name from the ID token, if one came. The signature is not
// checked: the token is straight from the provider, and the name is only shown.
func account(token *oauth2.Token) string {
	idToken, _ := token.Extra("id_token").(string)
	var claims struct {
		jwt.RegisteredClaims
		Email    string `json:"email"`
		Username string `json:"preferred_username"`
	}
	if _, _, err := jwt.NewParser().ParseUnverified(idToken, &claims); err != nil {
		return ""
	}
	return cmp.Or(claims.Email, claims.Username)
}

// setExpiry chooses "expires". A token that can be renewed is renewed early,
// though never so early that a short one is always due. For one that cannot,
// "expires" is when a login is needed, so it is neither early nor a guess.
func (g *grant) setExpiry(expiry time.Time) {
	now := time.Now()
	g.notes.Guessed, g.notes.ValidUntil = !expiry.After(now), 0
	if g.notes.Guessed {
		expiry = now.Add(guessedLifetime)
	} else {
		g.notes.ValidUntil = expiry.UnixMilli()
	}
	switch {
	case g.Refresh != "" || g.notes.Renewable:
		g.Expires = float64(expiry.Add(-min(refreshMargin, expiry.Sub(now)/4)).UnixMilli())
	case g.notes.Guessed:
		g.Expires = never
	default:
		g.Expires = float64(expiry.UnixMilli())
	}
}

// overlay writes the members of one JSON object over those of another, which
// keeps its order and the members that we do not know.
func overlay(base, top []byte) json.RawMessage {
	var members []string
	place := map[string]int{}
	for _, object := range [][]byte{base, top} {
		gjson.ParseBytes(object).ForEach(func(key, value gjson.Result) bool {
			if _, seen := place[key.Str]; !seen {
				place[key.Str] = len(members)
				members = append(members, "")
			}
			members[place[key.Str]] = key.Raw + ":" + value.Raw
			return true
		})
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}
