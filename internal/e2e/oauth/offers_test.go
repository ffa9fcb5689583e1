package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// refusing answers 400 with body to the requests that pick selects.
func refusing(body string, pick func(*http.Request) bool) idp.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if pick(r) {
			idp.Reply(http.StatusBadRequest, body)(w, r, nil)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func scoped() idp.Config {
	return idp.Config{
		ResourceMetadata: set("scopes_supported", fixed([]string{"read"})),
		Metadata:         set("scopes_supported", fixed([]string{"offline_access"})),
	}
}

func TestOfflineAccessIsNeverTheOnlyScope(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{Metadata: scoped().Metadata})
	if asked := s.last(idp.AuthorizePath); asked.Has("scope") || asked.Has("prompt") {
		t.Errorf("the authorization request was %v", asked)
	}
}

func TestARefusedConsentNamesTheOptionThatCuresIt(t *testing.T) {
	t.Parallel()
	s := start(t, scoped())
	s.Intercept(idp.AuthorizePath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !r.Form.Has("prompt") {
			next.ServeHTTP(w, r)
			return
		}
		answer := url.Values{"state": r.Form["state"], "iss": {s.Issuer()}, "error": {"consent_required"}}
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	s.login().fails(primetest.ExitCredentials, "consent_required", "--auth-option extraParams=prompt=")
	s.configure("extraParams=prompt=")
	s.login().succeeds()
}

func TestARefreshNamesScopesOnlyWhereTheyAreWanted(t *testing.T) {
	refresh := func(r *http.Request) bool { return r.Form.Get("grant_type") == "refresh_token" }
	t.Run("refused with", func(t *testing.T) {
		t.Parallel()
		s := signedIn(t, scoped())
		s.Intercept(idp.TokenPath, refusing(`{"error":"invalid_request"}`, func(r *http.Request) bool { return refresh(r) && r.Form.Has("scope") }))
		s.staysSignedIn()
	})
	for name, refusal := range map[string]string{
		"Entra behind a proxy": `{"error":"invalid_request","error_description":"AADSTS90009: Application is requesting a token for itself."}`,
		"another provider":     `{"error":"invalid_request","error_description":"Missing parameter: scope"}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := signedIn(t, scoped())
			s.Intercept(idp.TokenPath, refusing(refusal, func(r *http.Request) bool { return refresh(r) && r.Form.Get("scope") != "read offline_access" }))
			// Prime Agent's logins have no notes either.
			primetest.Check(t, os.RemoveAll(s.path("mcp-host")))
			s.ExpireAccess()
			s.call().succeeds()
			s.expectRefreshes(2)
			s.staysSignedIn() // It has learnt.
		})
	}
}

func TestALoginWithNoRefreshTokenSaysSo(t *testing.T) {
	t.Parallel()
	const notice = "no refresh token"
	start(t, idp.Config{Token: with(idp.Document{"refresh_token": nil})}).login().succeeds(notice, "--auth-option extraParams=access_type=offline")
	primetest.WantNone(t, start(t, idp.Config{}).login().succeeds().output, notice)
}

// forbid turns the server's 401 into a 403.
func forbid(challenge string) idp.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(forbidding{w, challenge}, r)
	}
}

type forbidding struct {
	http.ResponseWriter
	challenge string
}

func (w forbidding) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w forbidding) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		status = http.StatusForbidden
		w.Header().Del("WWW-Authenticate")
		if w.challenge != "" {
			w.Header().Set("WWW-Authenticate", w.challenge)
		}
	}
	w.ResponseWriter.WriteHeader(status)
}

func TestADeadTokenThatGets403IsRefreshedOnce(t *testing.T) {
	for name, challenge := range map[string]string{"in the challenge": `Bearer error="invalid_token"`, "in the body": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := signedIn(t, idp.Config{})
			s.Intercept(idp.MCPPath, forbid(challenge))
			s.staysSignedIn()
		})
	}
}

func TestWordsInABodyDoNotRepeatACall(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{Anonymous: func(method string) bool { return method != "tools/call" }})
	s.Intercept(idp.MCPPath, forbid(""))
	s.ExpireAccess()
	s.call().fails(primetest.ExitCredentials)
	primetest.WantEqual(t, "calls", len(s.sent("tools/call")), 1)
}

func TestAProviderThatTakesOnlyMetadataDocuments(t *testing.T) {
	t.Parallel()
	start(t, idp.Config{Metadata: func(_ *idp.Provider, doc idp.Document) {
		delete(doc, "registration_endpoint")
		doc["client_id_metadata_document_supported"] = true
	}}).login().fails(primetest.ExitUsage, "--auth-option clientMetadataUrl=")
}

func TestARefusedRegistrationIsNarrowed(t *testing.T) {
	for unwanted, refusal := range map[string]string{
		"refresh_token": `{"error":"invalid_client_metadata"}`,
		`"scope"`:       `{"error":"insufficient_scope","error_description":"Policy 'Allowed Client Scopes' rejected request"}`,
	} {
		t.Run(unwanted, func(t *testing.T) {
			t.Parallel()
			s := start(t, idp.Config{Metadata: set("grant_types_supported", fixed([]string{"authorization_code"}))}, `scopes=["read"]`)
			s.Intercept(idp.RegisterPath, refusing(refusal, func(*http.Request) bool {
				asked := s.Requests(idp.RegisterPath)
				return strings.Contains(string(asked[len(asked)-1].Body), unwanted)
			}))
			s.login().succeeds()
			primetest.WantEqual(t, "scope", s.last(idp.AuthorizePath).Get("scope"), "read")
		})
	}
}

func TestTheTokenExchangeCanHaveAClientSecret(t *testing.T) {
	const secret = idp.SecretPrefix + "exchange"
	for method, secretIn := range map[string]func(*http.Request) string{
		"in the form": func(r *http.Request) string { return r.FormValue("client_secret") },
		"in a header": func(r *http.Request) string {
			_, password, _ := r.BasicAuth()
			return password
		},
	} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			company := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if secretIn(r) != secret {
					http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
					return
				}
				fmt.Fprint(w, `{"access_token":"the-assertion","token_type":"N_A"}`)
			}))
			defer company.Close()
			options := []string{"grant=jwt_bearer", "clientId=app", "assertionVariable=ID_TOKEN", "exchangeUrl=" + company.URL, "exchangeClientId=staff"}
			s := start(t, idp.Config{Clients: map[string]idp.Client{"app": {Method: "none"}}}, options...)
			s.Intercept(idp.TokenPath, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				access, _ := s.Issue("app")
				fmt.Fprintf(w, `{"access_token":%q}`, access)
			})
			s.setenv("ID_TOKEN", idp.SecretPrefix+"id-token")
			s.setenv("STAFF_SECRET", secret)
			s.call().fails(primetest.ExitCredentials, "--auth-option exchangeClientSecretVariable=")

			s.configure(append(options, "exchangeClientSecretVariable=STAFF_SECRET")...)
			s.call().succeeds()
			primetest.WantEqual(t, "assertion", s.last(idp.TokenPath).Get("assertion"), "the-assertion")
			primetest.WantNone(t, fmt.Sprint(s.Requests("")), secret)
		})
	}
}

func TestTheCommandInAHintCuresTheFault(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{Metadata: set("issuer", onServer("/id"))}, "client_secret_basic")
	pin := "issuer=" + s.ServerURL + "/id"
	s.login().fails(primetest.ExitUsage, `run "prime mcp set `+server+`" with --auth-option `+pin)
	s.prime("set", server, "--auth-option", pin).succeeds()
	s.login().succeeds()
	s.prime("set", server, "--auth-option", "extraParams=prompt=").succeeds()
	s.staysSignedIn()
}
