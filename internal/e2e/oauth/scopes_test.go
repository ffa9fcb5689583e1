package oauth

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

func TestScopeChoice(t *testing.T) {
	supported := func(scopes ...string) func(*idp.Provider, idp.Document) {
		return set("scopes_supported", fixed(scopes))
	}
	for name, c := range map[string]struct {
		config  idp.Config
		options []string
		want    string
	}{
		"never the provider's list": {idp.Config{Metadata: supported("admin", "read")}, nil, ""},
		"the resource's":            {idp.Config{ResourceMetadata: supported("read", "write")}, nil, "read write"},
		"the challenge's":           {idp.Config{ResourceMetadata: supported("read"), Challenge: `scope="files"`}, nil, "files"},
		"the user's":                {idp.Config{Challenge: `scope="files"`}, []string{`scopes=["mine"]`}, "mine"},
		"offline, if advertised":    {idp.Config{ResourceMetadata: supported("read"), Metadata: supported("admin", "offline_access")}, nil, "read offline_access"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.config, c.options...)
			s.login().succeeds()
			registered := gjson.ParseBytes(s.Requests(idp.RegisterPath)[0].Body)
			if asked := s.last(idp.AuthorizePath).Get("scope"); asked != c.want || registered.Get("scope").Str != c.want {
				t.Errorf("asked for %q and registered %s, want %q", asked, registered, c.want)
			}
			s.staysSignedIn()
		})
	}
}

func TestStepUpWaitsForTheNextLogin(t *testing.T) {
	s := signedIn(t, idp.Config{
		ResourceMetadata: set("scopes_supported", fixed([]string{"read"})),
		ToolScopes:       map[string]string{otherTool: "write"},
	})
	before := s.grant().Raw
	s.prime("call", server, otherTool).fails(primetest.ExitCredentials, "write", loginCommand)
	s.expectRefreshes(0)
	s.expectRequests(idp.AuthorizePath, 1)
	s.expectState("connected")
	s.call().succeeds()
	if s.grant().Raw != before {
		t.Error("the refusal changed the grant")
	}

	for range 2 { // A later login does not lose the scope again.
		s.login().succeeds()
		if asked := s.last(idp.AuthorizePath).Get("scope"); asked != "read write" {
			t.Errorf("asked for %q", asked)
		}
	}
	s.prime("call", server, otherTool).succeeds()
}
