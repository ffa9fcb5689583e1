package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/sdk"
)

// expired returns a request whose stored grant is due for a refresh.
func expired(t *testing.T, config testidp.Config) (*testidp.Provider, *sdk.AuthRequest) {
	config.Clients = map[string]testidp.Client{"app": {Method: "none"}}
	p := testidp.Start(t, http.NotFoundHandler(), config)
	access, refresh := p.Issue("app")
	return p, &sdk.AuthRequest{Endpoint: p.Endpoint, State: fmt.Appendf(nil,
		`{"accountId":9007199254740993,"type":"oauth","access":%q,"refresh":%q,"expires":1,"tokenEndpoint":%q,"clientId":"app","resource":%q,"issuer":%q,"z":{"b":1,"a":2}}`,
		access, refresh, p.URL+testidp.TokenPath, p.Endpoint, p.Issuer())}
}

// resolve plays the host: it saves what comes back into req.
func resolve(t *testing.T, req *sdk.AuthRequest) *sdk.Credential {
	t.Helper()
	credential, err := Plugin{}.Resolve(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	if credential.State != nil {
		req.State, req.Notes = credential.State, credential.Notes
	}
	return credential
}

func TestRefreshKeepsTheEntryAsItWas(t *testing.T) {
	_, req := expired(t, testidp.Config{})
	keys := gjson.GetBytes(req.State, "@keys").Raw
	resolve(t, req)
	state := string(req.State)
	if gjson.Get(state, "@keys").Raw != keys || !strings.HasPrefix(state, `{"accountId":9007199254740993,`) || !strings.HasSuffix(state, `{"b":1,"a":2}}`) {
		t.Errorf("fields were lost, added or moved: %s", state)
	}
	if expires := gjson.Get(state, "expires").Raw; strings.ContainsAny(expires, ".e") {
		t.Errorf("expires is %s, not an integer", expires)
	}
	if strings.Contains(string(req.Notes), testidp.SecretPrefix) {
		t.Errorf("a secret is in the notes: %s", req.Notes)
	}
}

func TestExpiryFollowsTheLifetime(t *testing.T) {
	for _, c := range []struct {
		lifetime any
		stored   time.Duration
		renewed  bool // before a 401
	}{
		{3600, 55 * time.Minute, true},
		{"3600", 55 * time.Minute, true},
		{240, 3 * time.Minute, true},
		{nil, 55 * time.Minute, false},
		{0, 55 * time.Minute, false},
		{-1, 55 * time.Minute, false},
	} {
		p, req := expired(t, testidp.Config{Token: func(reply testidp.Document) { reply["expires_in"] = c.lifetime }})
		start := time.Now()
		resolve(t, req)
		expires := time.UnixMilli(gjson.GetBytes(req.State, "expires").Int())
		if issued := expires.Add(-c.stored); issued.Before(start.Add(-time.Second)) || issued.After(time.Now().Add(time.Second)) {
			t.Errorf("expires_in %v: expires in %v, want %v", c.lifetime, expires.Sub(start), c.stored)
		}
		if again := resolve(t, req); p.Refreshes() != 1 || again.Expires.IsZero() == c.renewed {
			t.Errorf("expires_in %v: %d refreshes, and the next is at %v", c.lifetime, p.Refreshes(), again.Expires)
		}
	}
}

func TestAnEarlyRefreshThatCannotBeDoneCostsNothing(t *testing.T) {
	for _, readOnly := range []bool{true, false} {
		p, req := expired(t, testidp.Config{})
		p.Intercept(testidp.TokenPath, testidp.Reply(http.StatusBadGateway, ""))
		req.ReadOnly = readOnly
		if _, err := (Plugin{}).Resolve(t.Context(), req); !isKind(err, sdk.Unavailable) {
			t.Errorf("with no time left: got %v", err)
		}

		g := readGrant(req)
		req.Notes = fmt.Appendf(nil, `{"client":"app","token":%q,"validUntil":%d}`, g.tokenDigest(), time.Now().Add(time.Hour).UnixMilli())
		credential := resolve(t, req)
		if credential.Headers["Authorization"] != "Bearer "+g.Access || credential.State != nil || time.Until(credential.Expires) > retryAfter {
			t.Errorf("with time left: got %+v", credential)
		}
		if readOnly != (p.Refreshes() == 0) {
			t.Errorf("read-only is %v, yet %d refreshes were tried", readOnly, p.Refreshes())
		}
	}
}

func TestNotesOnAnotherTokenAreNotBelieved(t *testing.T) {
	p, req := expired(t, testidp.Config{})
	req.Notes = []byte(`{"client":"app","token":"another","lifetimeGuessed":true}`)
	if resolve(t, req); p.Refreshes() != 1 {
		t.Error("the expired token was not refreshed")
	}
}

func TestEveryKindOfPrivateKeySigns(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	p256, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	p521, _ := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	for _, key := range []crypto.Signer{rsaKey, p256, p521, edKey} {
		p := testidp.Start(t, http.NotFoundHandler(), testidp.Config{
			Clients: map[string]testidp.Client{"ci": {Method: "private_key_jwt", PublicKey: key.Public()}},
		})
		der, _ := x509.MarshalPKCS8PrivateKey(key)
		credential := resolve(t, &sdk.AuthRequest{
			Endpoint: p.Endpoint, ReadOnly: true,
			Options: sdk.Options(`{"grant":"client_credentials","clientId":"ci","privateKeyVariable":"KEY"}`),
			Env:     map[string]string{"KEY": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))},
		})
		if !strings.HasPrefix(credential.Headers["Authorization"], "Bearer "+testidp.SecretPrefix) || credential.State != nil {
			t.Errorf("%T: got %+v", key, credential)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for options, want := range map[string]string{
		`{"extraParams":"state=1"}`:                             "cannot set state",
		`{"extraParams":"a=%zz"}`:                               "not a query string",
		`{"clientSecretVariable":"S"}`:                          "needs clientId",
		`{"resource":"r","omitResource":true}`:                  "not both",
		`{"clientSecretVariable":"S","privateKeyVariable":"K"}`: "not both",
		`{"grant":"client_credentials","clientId":"c"}`:         "clientSecretVariable or privateKeyVariable",
		`{"grant":"jwt_bearer"}`:                                "needs assertionVariable",
		`{"assertionVariable":"J"}`:                             "grant=jwt_bearer",
	} {
		if _, err := parseOptions(sdk.Options(options)); !isKind(err, sdk.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}

func TestASuggestedValueStaysOneWord(t *testing.T) {
	for _, value := range []string{"https://id.example/a_b", "a;b c", "a'$(b)", ""} {
		printed, err := exec.Command("sh", "-c", `printf '[%s]' `+setting("issuer", value)).Output()
		if want := "[issuer=" + value + "]"; err != nil || string(printed) != want {
			t.Errorf("the shell read %s, %v; want %s", printed, err, want)
		}
	}
}
