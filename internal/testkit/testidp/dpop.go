package testidp

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"

	"github.com/golang-jwt/jwt/v5"
)

// RotateNonces makes the provider and the server each demand a new DPoP nonce.
func (p *Provider) RotateNonces() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.providerNonce, p.serverNonce = rand.Text(), rand.Text()
}

// checkProof returns the key that signed r's DPoP proof, or else an error code.
// token is empty at the token endpoint. The caller holds p.mu.
func (p *Provider) checkProof(w http.ResponseWriter, r *http.Request, address, nonce, token string) (key, fault string) {
	claims := jwt.MapClaims{}
	proof, err := jwt.ParseWithClaims(r.Header.Get("DPoP"), claims, func(proof *jwt.Token) (any, error) {
		jwk, _ := proof.Header["jwk"].(map[string]any)
		x, _ := jwk["x"].(string)
		y, _ := jwk["y"].(string)
		key = x + y
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), slices.Concat([]byte{4}, decode(x), decode(y)))
	}, jwt.WithValidMethods([]string{"ES256"}), jwt.WithIssuedAt())

	sum := sha256.Sum256([]byte(token))
	id, _ := claims["jti"].(string)
	switch {
	case err != nil, proof.Header["typ"] != "dpop+jwt", id == "", p.proofs[id],
		claims["htm"] != r.Method, claims["htu"] != address,
		token != "" && claims["ath"] != base64.RawURLEncoding.EncodeToString(sum[:]):
		return "", "invalid_dpop_proof"
	case nonce != "" && claims["nonce"] != nonce:
		w.Header().Set("DPoP-Nonce", nonce)
		return "", "use_dpop_nonce"
	}
	p.proofs[id] = true
	return key, ""
}

func decode(text string) []byte {
	data, _ := base64.RawURLEncoding.DecodeString(text) // What is left makes no key.
	return data
}
