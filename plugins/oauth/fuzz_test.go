package oauth

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/base/wwwauth"
	"github.com/prime-mcp/prime/sdk"
)

// Whatever JSON stands beside the tokens, they are read, and stored with an expiry in the future.
func FuzzTokenReply(f *testing.F) {
	for _, seed := range []string{`3599.5`, `"3600"`, `null`, `-1`, `1e400`, `"NaN"`, `[[]]`, `{"a":1}`, "\uFEFF{", "error=x&a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, odd string) {
		parseDocument([]byte(odd)).words("scope")
		if !json.Valid([]byte(odd)) {
			return
		}
		body := strings.ReplaceAll(`{"expires_in":@,"scope":@,"token_type":@,"id_token":@,"access_token":"a","refresh_token":"r"}`, "@", odd)
		g, start := &grant{Type: typeOAuth}, time.Now()
		g.accept(readToken(&reply{status: http.StatusOK, doc: parseDocument([]byte(body))}))
		state, _, err := g.encode()
		stored := readGrant(&sdk.AuthRequest{State: state})
		if err != nil || stored.Access != "a" || stored.Refresh != "r" || int64(stored.Expires) < start.UnixMilli() {
			t.Errorf("stored %s, %v", state, err)
		}
	})
}

// Nothing inside a quoted string is taken for a scheme or a parameter.
func FuzzChallenge(f *testing.F) {
	for _, seed := range []string{``, `DPoP`, `", error="invalid_token`, `\`, "scope=admin"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, realm string) {
		wwwauth.Parse([]string{realm})
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(realm)
		c := challenge{Challenges: wwwauth.Parse([]string{`Bearer realm="` + quoted + `", error=insufficient_scope scope="a b"`})}
		if slices.Contains(c.Schemes, "dpop") || !c.wantsScope() || strings.Join(c.scopes(), " ") != "a b" {
			t.Errorf("read %+v", c)
		}
	})
}
