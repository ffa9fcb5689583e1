package oauth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// Every command in this package runs with trace logging and has its output
// searched for planted secrets. These tests add servers that echo them.

// echo answers with everything that it was sent, inside a JSON string at %s.
func echo(status int, format string) idp.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		said, _ := json.Marshal(fmt.Sprint("echo ", r.Header.Get("Authorization"), " ", r.Form.Get("client_secret"), " ", r.Form.Encode()))
		w.Header().Set("Content-Type", "application/json")
		idp.Reply(status, fmt.Sprintf(format, said))(w, r, nil)
	}
}

func TestEchoedSecretsAreShownNowhere(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("app:" + url.QueryEscape(clientSecret)))
	for _, method := range []string{"client_secret_basic", "client_secret_post"} {
		t.Run(method, func(t *testing.T) {
			s := startWithApp(t, idp.Config{}, method, "tokenAuthMethod="+method)
			s.login().succeeds()

			s.Intercept(idp.MCPPath, echo(http.StatusBadRequest, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":%s}}`))
			s.call().fails(primetest.ExitUnreachable, "echo")
			s.prime("verify", server, "--json").fails(primetest.ExitUnreachable, "echo")
			s.Intercept(idp.MCPPath, nil)

			s.Intercept(idp.TokenPath, echo(http.StatusBadRequest, `{"error":"invalid_grant","error_description":%s}`))
			s.ExpireAccess()
			refresh, login := s.call().fails(primetest.ExitCredentials, "echo"), s.login().fails(primetest.ExitCredentials, "echo")
			for _, secret := range []string{basic, s.last(idp.TokenPath).Get("code_verifier")} {
				if strings.Contains(refresh.output+login.output, secret) {
					t.Errorf("%s is in:\n%s%s", secret, refresh.output, login.output)
				}
			}
			s.prime("list", "--json").succeeds()
			s.expectNoSecretOnDisk()
		})
	}
}

func (s *story) expectNoSecretOnDisk() {
	s.t.Helper()
	err := filepath.WalkDir(s.path(""), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "auth.json" {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), idp.SecretPrefix) {
			s.t.Errorf("a secret is in %s: %s", path, data)
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestNoProcessHasASecretInItsArguments(t *testing.T) {
	s := startWithApp(t, idp.Config{}, "client_secret_basic")
	s.login().succeeds()
	s.ExpireAccess()
	arrived, release := s.holdRefresh()
	call := s.spawn(callArgs()...)
	<-arrived
	running := s.world.Processes()
	release()
	call.wait().succeeds().WantStderr("[TRACE]")

	for _, p := range running {
		// Only the host, which the user gave it to, may have one in its environment.
		if strings.Contains(p.Command, idp.SecretPrefix) || p.PID != call.PID && strings.Contains(p.Env, idp.SecretPrefix) {
			t.Errorf("a secret is with %+v", p)
		}
	}
	if len(running) < 3 {
		t.Errorf("want the host and its two plugins: %+v", running)
	}
}
