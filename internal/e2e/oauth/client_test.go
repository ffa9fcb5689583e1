package oauth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

const (
	clientSecret   = idp.SecretPrefix + "configured+secret/="
	secretVariable = "TRACKER_SECRET"
)

// startWithApp starts a story whose client "app" was registered by hand.
func startWithApp(t *testing.T, config idp.Config, method string, options ...string) *story {
	config.Clients = map[string]idp.Client{"app": {Secret: clientSecret, Method: method}}
	s := start(t, config, append(appOptions(), options...)...)
	s.setenv(secretVariable, clientSecret)
	return s
}

func appOptions() []string {
	return []string{"clientId=app", "clientSecretVariable=" + secretVariable, "callbackPort=0"}
}

func TestWithoutRegistrationSetupIsRequired(t *testing.T) {
	hints := []string{"setup is required", "/callback", "clientId=", "--bearer-token-env-var"}
	t.Run("none offered", func(t *testing.T) {
		s := start(t, idp.Config{Metadata: set("registration_endpoint", nil)})
		s.login().fails(primetest.ExitUsage, hints...)
		s.expectRequests(idp.RegisterPath, 0)
	})
	t.Run("approved clients only", func(t *testing.T) {
		s := start(t, idp.Config{})
		s.Intercept(idp.RegisterPath, idp.Reply(http.StatusForbidden, "Forbidden"))
		s.login().fails(primetest.ExitUsage, append(hints, "403", "callbackHost=localhost")...)
		s.expectRequests(idp.RegisterPath, 1)
	})
}

func TestAConfiguredClientSkipsRegistration(t *testing.T) {
	for _, method := range []string{"client_secret_basic", "client_secret_post"} {
		t.Run(method, func(t *testing.T) {
			s := startWithApp(t, idp.Config{Metadata: set("token_endpoint_auth_methods_supported", fixed([]string{method}))}, method)
			s.login().succeeds()
			s.staysSignedIn()
			s.expectRequests(idp.RegisterPath, 0)
			if strings.Contains(s.read("auth.json"), "configured") {
				t.Error("the configured secret was stored")
			}
		})
	}
}

func TestAWronglyAdvertisedMethodIsTriedOnceAndCanBeOverridden(t *testing.T) {
	s := startWithApp(t, idp.Config{}, "client_secret_post")
	s.login().fails(primetest.ExitCredentials, "invalid_client", "tokenAuthMethod")
	s.expectRequests(idp.TokenPath, 2) // The secret has two spellings in Basic.
	for _, r := range s.Requests(idp.TokenPath) {
		primetest.WantEqual(t, "a secret in the form", r.Form.Has("client_secret"), false)
	}
	s.configure(append(appOptions(), "tokenAuthMethod=client_secret_post")...)
	s.login().succeeds()
	s.staysSignedIn()
}

func TestAMetadataDocumentIsUsedOnlyWhereSupported(t *testing.T) {
	const document = "https://client.invalid/prime.json" // Nobody fetches it.
	for name, supported := range map[string]bool{"cimd": true, "dcr": false} {
		t.Run(name, func(t *testing.T) {
			s := start(t, idp.Config{
				Clients:  map[string]idp.Client{document: {Method: "none"}},
				Metadata: set("client_id_metadata_document_supported", fixed(supported)),
			}, "clientMetadataUrl="+document, "callbackPort=0")
			s.login().succeeds()
			s.staysSignedIn()
			if got := s.grant().Get("clientRegistration").Str; got != name {
				t.Errorf("the client is %q", got)
			}
		})
	}
}

func TestAPrunedClientIsRegisteredAgain(t *testing.T) {
	s := signedIn(t, idp.Config{})
	s.ForgetClients()
	s.ExpireAccess()
	refused := s.call().fails(primetest.ExitCredentials, "invalid_client", "no longer accepts the client", loginCommand)
	primetest.WantNone(t, refused.output, "tokenAuthMethod")
	s.login().succeeds()
	s.call().succeeds()
}

func TestAConfiguredSecretDoesNotFollowTheServerToAnotherIssuer(t *testing.T) {
	s := startWithApp(t, idp.Config{}, "client_secret_basic")
	s.login().succeeds()
	other := idp.Start(t, http.NotFoundHandler(), idp.Config{})
	s.nameIssuer(other)
	s.login().fails(primetest.ExitUsage, s.Issuer(), "--auth-option issuer="+other.Issuer())
	if n := len(other.Requests(idp.AuthorizePath)) + len(other.Requests(idp.TokenPath)); n > 0 {
		t.Errorf("the other issuer saw the client %d times", n)
	}
}

func TestClientCredentialsNeedNoLogin(t *testing.T) {
	s := startWithApp(t, idp.Config{}, "client_secret_basic", "grant=client_credentials")
	s.call().succeeds()
	s.call().succeeds()
	s.expectRequests(idp.TokenPath, 1)

	s.expireStored()
	if state := s.state(); state == "error" {
		t.Errorf("a token that renews itself left the state %s", state)
	}
	s.call().succeeds()
	s.ExpireAccess()
	s.call().succeeds()
	s.expectRequests(idp.TokenPath, 3)
	s.expectRequests(idp.AuthorizePath, 0)

	s.ExpireAccess()
	s.setenv(secretVariable, clientSecret+"-old")
	s.call().fails(primetest.ExitCredentials, "invalid_client")
	s.setenv(secretVariable, "")
	s.call().fails(primetest.ExitCredentials, secretVariable)
}

func TestClientCredentialsWithAPrivateKey(t *testing.T) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	der, _ := x509.MarshalECPrivateKey(key)
	s := start(t, idp.Config{Clients: map[string]idp.Client{"ci": {Method: "private_key_jwt", PublicKey: key.Public()}}},
		"grant=client_credentials", "clientId=ci", "privateKeyVariable=CI_KEY")
	s.setenv("CI_KEY", idp.SecretPrefix+"not a key")
	s.call().fails(primetest.ExitUsage, "$CI_KEY", "PEM")
	s.setenv("CI_KEY", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	s.call().succeeds()
}
