package oauth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/prime-mcp/prime/sdk"
)

// The errors of DPoP (RFC 9449), which providers and servers both use.
const (
	errorUseNonce = "use_dpop_nonce"
	errorBadProof = "invalid_dpop_proof"
)

// A binding ties a grant to a key. The refresh token is always tied to it.
type binding struct {
	Key proofKey `json:"key"`
	// Bound is set if the access token is too. A provider may issue a bearer token all the same.
	Bound bool `json:"bound"`
	// Access is the grant's access token, while it is stored.
	Access string `json:"access"`
}

// A proofKey is a private P-256 key, in base64url.
type proofKey string

func newProofKey(p *provider) (proofKey, error) {
	for _, algorithms := range [][]string{p.metadata.words("dpop_signing_alg_values_supported"), p.serverAlgorithms} {
		if len(algorithms) > 0 && !slices.Contains(algorithms, jwt.SigningMethodES256.Name) {
			return "", sdk.Errorf(sdk.Invalid, "the server needs DPoP proofs signed with %s, and prime signs only with ES256", strings.Join(algorithms, " or "))
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	raw, err := key.Bytes()
	return proofKey(base64.RawURLEncoding.EncodeToString(raw)), err
}

// prove signs a proof for one request. accessToken is empty for the token endpoint.
func (k proofKey) prove(request *sdk.HTTPRequest, accessToken string) (string, error) {
	raw, _ := base64.RawURLEncoding.DecodeString(string(k)) // What is left of a damaged key fails below.
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), raw)
	if err != nil {
		return "", sdk.Errorf(sdk.AuthRequired, "the stored login's DPoP key is damaged")
	}
	point, err := key.PublicKey.Bytes() // 4, then x and y
	if err != nil {
		return "", err
	}
	target, err := url.Parse(request.URL)
	if err != nil {
		return "", notURL(request.URL)
	}
	target.Scheme = strings.Replace(target.Scheme, "ws", "http", 1)

	encode := base64.RawURLEncoding.EncodeToString
	claims := jwt.MapClaims{"jti": rand.Text(), "htm": request.Method, "htu": display(target), "iat": time.Now().Unix()}
	if request.DPoPNonce != "" {
		claims["nonce"] = request.DPoPNonce
	}
	if accessToken != "" {
		sum := sha256.Sum256([]byte(accessToken))
		claims["ath"] = encode(sum[:])
	}
	proof := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
	proof.Header["typ"] = "dpop+jwt"
	proof.Header["jwk"] = map[string]string{"kty": "EC", "crv": "P-256", "x": encode(point[1:33]), "y": encode(point[33:])}
	return proof.SignedString(key)
}

// bound reports whether the access token needs a proof with each request.
func (g *grant) bound() bool { return g.DPoP != nil && g.DPoP.Bound }

// headers returns what carries g's token on one request.
func (g *grant) headers(request *sdk.HTTPRequest) (map[string]string, error) {
	if !g.bound() {
		return map[string]string{"Authorization": "Bearer " + g.Access}, nil
	}
	proof, err := g.DPoP.Key.prove(request, g.Access)
	return map[string]string{"Authorization": "DPoP " + g.Access, "DPoP": proof}, err
}
