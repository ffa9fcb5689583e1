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

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// refreshMargin and guessedLifetime are Prime Agent's, which reads "expires" too.
	refreshMargin   = 5 * time.Minute
	guessedLifetime = time.Hour
	// never is the last day of the year 9999, in Unix milliseconds.
	never = 253402214400000
)

// The types of entry. Prime Agent refreshes only the first.
const (
	typeOAuth = "oauth"
	// typeIrregular is from a provider whose reply Prime Agent would throw away,
	// after it had spent the refresh token.
	typeIrregular = "mcp_oauth"
	// typeDPoP has no "access" either, as Prime Agent cannot prove that it holds the key.
	typeDPoP = "mcp_dpop"
)

// A grant is an entry of auth.json. But for DPoP, it is field for field as Prime Agent writes it.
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

	DPoP *binding `json:"dpop,omitempty"`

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
	Resource string `json:"resource,omitempty"`
	// Scopes were granted, and Requested were asked for.
	Scopes    []string `json:"scopes,omitempty"`
	Requested []string `json:"requested,omitempty"`
	// RefreshWithScope is set once the provider has refused a refresh that named no scope.
	RefreshWithScope bool `json:"refreshWithScope,omitempty"`
	// UnencodedSecret is set if the provider takes Basic authentication only without form encoding.
	UnencodedSecret bool `json:"unencodedSecret,omitempty"`
	// SteppedUp are the scopes that the server asked for after the first login.
	SteppedUp []string `json:"steppedUp,omitempty"`
	// Renewable tells the host that an expired token needs no person.
	Renewable bool `json:"renewable,omitempty"`
	// Options is a digest of the options that a renewable token came from.
	Options string `json:"options,omitempty"`

	// Home goes under the one name that outlives a logout.
	Home home `json:"keep,omitzero"`

	// Token is a digest of the access token that the next two describe.
	Token      string `json:"token,omitempty"`
	Guessed    bool   `json:"lifetimeGuessed,omitempty"`
	ValidUntil int64  `json:"validUntil,omitempty"`
}

// newGrant starts the entry for a token that p will issue to c.
func (f *flow) newGrant(p *provider, c *client, scopes []string) (*grant, error) {
	g := &grant{
		Type: typeOAuth, TokenEndpoint: p.tokenEndpoint, ClientID: c.id, ClientRegistration: c.registration,
		notes: notes{Issuer: p.issuer, Scopes: scopes, Requested: scopes},
	}
	if c.method != methodPrivateKey {
		g.ClientAuthMethod = c.method
	}
	switch c.registration {
	case registeredDynamically:
		g.ClientSecret, g.ClientSecretExpiresAt = c.secret, c.secretExpires
	case registeredByUser:
		g.notes.Home = home{c.id, p.issuer, p.named}
	}
	// The entry has both resource and issuer, from resource metadata, or neither.
	resource := f.resourceFor(p)
	if p.named == "" || resource == "" {
		g.notes.Resource = resource
	} else {
		g.Resource, g.Issuer, g.AudienceMode = resource, p.named, "exact"
		if strings.TrimSuffix(resource, "/") == origin(f.endpoint) && resource != f.req.Endpoint {
			g.AudienceMode = "origin"
		}
	}
	if !p.dpop {
		return g, nil
	}
	key, err := newProofKey(p)
	g.Type, g.DPoP = typeDPoP, &binding{Key: key}
	return g, err
}

// readGrant returns an empty grant if the stored entry is not one.
func readGrant(req *sdk.AuthRequest) *grant {
	g := &grant{raw: req.State}
	if json.Unmarshal(req.State, g) != nil || !slices.Contains([]string{typeOAuth, typeIrregular, typeDPoP}, g.Type) {
		return &grant{}
	}
	if g.DPoP != nil {
		g.Access = g.DPoP.Access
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
	passed := !at.IsZero() && !time.Now().Before(at)
	return g.Access == "" || passed
}

// issuer names the grant's provider as well as can be done.
func (g *grant) issuer() string { return cmp.Or(g.notes.Issuer, g.Issuer, g.TokenEndpoint) }

func (g *grant) secrets() []string {
	secrets := []string{g.Access, g.Refresh, g.ClientSecret}
	if g.DPoP != nil {
		secrets = append(secrets, string(g.DPoP.Key))
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// accept takes a new token into the grant.
func (g *grant) accept(t token) {
	g.Access, g.Refresh = t.access, cmp.Or(t.refresh, g.Refresh)
	if g.DPoP != nil {
		g.DPoP = &binding{Key: g.DPoP.Key, Bound: t.bound}
	}
	if t.irregular && g.Type == typeOAuth && g.Refresh != "" {
		g.Type = typeIrregular
	}
	if len(t.scopes) > 0 {
		g.notes.Scopes = t.scopes
	}
	g.notes.Account = cmp.Or(t.account, g.notes.Account)
	g.setExpiry(t.lifetime)
	g.notes.Client, g.notes.Token = g.ClientID, g.tokenDigest()
}

// encode returns the entry and the notes to store.
func (g *grant) encode() (state, notes json.RawMessage, err error) {
	entry := *g
	if g.DPoP != nil {
		entry.Access, entry.DPoP = "", &binding{Key: g.DPoP.Key, Bound: g.DPoP.Bound, Access: g.Access}
	}
	state, err = json.Marshal(entry)
	if err != nil {
		return nil, nil, err
	}
	kept := rawjson.ParseObject(g.raw) // with its order, and the members that we do not know
	for _, member := range rawjson.ParseObject(state) {
		kept = kept.With(member.Name, member.Value)
	}
	notes, err = json.Marshal(g.notes)
	return kept.Bytes(), notes, err
}

// setExpiry chooses "expires". A token that can be renewed is renewed early,
// though never so early that a short one is always due. For one that cannot,
// "expires" is when a login is needed, so it is neither early nor a guess.
func (g *grant) setExpiry(stated time.Duration) {
	lifetime := cmp.Or(stated, guessedLifetime)
	expiry := time.Now().Add(lifetime)
	g.notes.Guessed, g.notes.ValidUntil = stated == 0, 0
	if !g.notes.Guessed {
		g.notes.ValidUntil = expiry.UnixMilli()
	}
	switch {
	case g.Refresh != "" || g.notes.Renewable:
		g.Expires = float64(expiry.Add(-min(refreshMargin, lifetime/4)).UnixMilli())
	case g.notes.Guessed:
		g.Expires = never
	default:
		g.Expires = float64(expiry.UnixMilli())
	}
}
