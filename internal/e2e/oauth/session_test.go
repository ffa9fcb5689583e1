package oauth

import (
	"errors"
	"sync"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func TestALongLivedHostFollowsTheStore(t *testing.T) {
	s := start(t, idp.Config{})
	h, err := host.New(&host.Options{AgentDir: s.world.AgentDir, Builtins: builtin.Infos(), Executable: primetest.Binary(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	expect := func(when string, want host.Code) {
		var calls sync.WaitGroup
		for range 6 {
			calls.Go(func() {
				_, err := h.Call(t.Context(), server, "echo", nil, nil)
				if failure, _ := errors.AsType[*host.Error](err); (err == nil) != (want == "") || failure != nil && failure.Code != want {
					t.Errorf("%s: got %v, want %q", when, err, want)
				}
			})
		}
		calls.Wait()
	}

	expect("before a login", host.CodeCredentials)
	s.login().succeeds()
	expect("after a login elsewhere", "")

	s.ExpireAccess()
	expect("after a 401", "")
	s.expectRefreshes(1)

	s.staysSignedIn()
	s.staysSignedIn()
	expect("two rotations later", "")
	s.expectRefreshes(3)

	s.Revoke()
	expect("after a revocation", host.CodeCredentials)
	s.login().succeeds()
	expect("after another login", "")
	s.prime("logout", server).succeeds()
	expect("after a logout elsewhere", host.CodeCredentials)
}
