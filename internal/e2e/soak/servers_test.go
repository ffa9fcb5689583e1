package soak

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// The connections.
const (
	// local runs once for each user, whose name and key it gets.
	local = "local"
	// shared runs once for all callers of a session. Its revision does not say
	// which call a question belongs to.
	shared   = "shared"
	web      = "web"
	signedIn = "signed-in"
	// refusing never completes a listing, so it must never show as connected.
	refusing = "refusing"
)

// Every secret begins as the provider's tokens do, so one search finds them all.
const (
	planted          = testidp.SecretPrefix
	keyPrefix        = planted + "key-"
	databasePassword = planted + "database-password"
)

type servers struct {
	// journal is shared by all that take writes.
	journal testserver.Journal
	web     *primetest.Server
	// temporary is added and removed under many names, and added lists the present ones.
	temporary *primetest.Server
	added     []string
	// shadow is named only by the working directory, so it must never start.
	shadow *primetest.Server
}

func (s *soak) addServers() {
	w := s.world
	s.agent = &primeAgent{soak: s}
	s.servers.journal = testserver.Journal(filepath.Join(s.TempDir(), "journal"))
	modern := testserver.Script{Journal: s.servers.journal}
	legacy := testserver.Script{Journal: s.servers.journal, Era: testserver.Legacy}
	short := primetest.Fields{"callTimeoutMs": deadline.Milliseconds(), "startupTimeoutMs": deadline.Milliseconds(), "logArguments": true}
	from := func(variable string) primetest.Fields { return primetest.Fields{"env": variable} }

	s.servers.shadow = w.AddStdio(local, testserver.Script{})
	w.WriteFile(".prime/agent/settings.json", w.ReadFile(w.SettingsPath()))

	w.Env["DATABASE_URL"] = "postgres://app:" + databasePassword + "@db.invalid/app"
	w.AddStdio(local, modern, short, primetest.Fields{"env": primetest.Fields{
		"WHO": from(userVariable), "API_KEY": from(keyVariable), "DATABASE_URL": from("DATABASE_URL"),
	}})
	w.AddStdio(shared, legacy, short, primetest.Fields{"keepAlive": true, "cwd": w.Dir})
	w.AddHTTP(refusing, testserver.Script{Errors: map[string]string{"tools/list": "no"}}, short)
	w.AddStdio(guarded, modern, short, primetest.Fields{"askWrites": true})
	w.AddStdio(hidden, modern, short)
	s.saveProfile(0)
	s.servers.temporary = w.Stdio(testserver.Script{})

	s.servers.web = w.HTTP(legacy, s.wantOnlyCredential(keyPrefix))
	s.saveWeb(0)

	protected := testserver.New(modern)
	s.provider = testidp.Start(s, protected, testidp.Config{Clients: map[string]testidp.Client{clientID: {Method: "none"}}})
	s.Cleanup(protected.Close)
	s.watchProvider()
	w.SetServer(signedIn, primetest.Fields{"url": s.provider.Endpoint, "oauth": true}, short)
	w.WriteFile(s.authPath(), fmt.Sprintf(`{"mcp:%s":%s}`, signedIn, s.provider.Grant(clientID)))
}

// saveWeb adds or replaces the connection web. In a run with long stops, it
// keeps the default deadlines.
func (s *soak) saveWeb(round int) {
	args := []string{"add", web, "--force", "--log-arguments", "--url", s.servers.web.URL, "--bearer-token-env-var", keyVariable, "--header", fmt.Sprint("X-Round: ", round)}
	if *longStops == 0 {
		args = append(args, "--call-timeout-ms", fmt.Sprint(deadline.Milliseconds()))
	}
	s.edit(args...)
}

func (s *soak) authPath() string { return filepath.Join(s.world.AgentDir, "auth.json") }

// wantOnlyCredential checks that a server gets its own credentials and no other's.
func (s *soak) wantOnlyCredential(prefix string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for name := range r.Header {
				if value := r.Header.Get(name); strings.Contains(value, planted) && !strings.HasPrefix(value, "Bearer "+prefix) {
					s.broken("a server that takes %s… was sent %s: %s", prefix, name, value)
				}
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (s *soak) watchProvider() {
	s.provider.Intercept(testidp.MCPPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		s.wantOnlyCredential(planted+"access")(next).ServeHTTP(w, r)
	})
	for _, path := range []string{testidp.RegisterPath, testidp.AuthorizePath} {
		s.provider.Intercept(path, func(http.ResponseWriter, *http.Request, http.Handler) {
			s.broken("a login began, and no person asked for one")
		})
	}
	s.provider.Intercept(testidp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		if reply.Code != http.StatusOK {
			s.broken("a refresh token was spent twice: %s", reply.Body)
		}
		if r.UserAgent() == agentName {
			s.ledger.add(agentRefreshes)
		} else {
			s.ledger.add(ourRefreshes)
			if interfere := s.onRefresh.Swap(nil); interfere != nil {
				(*interfere)()
			}
		}
		maps.Copy(w.Header(), reply.Header())
		testidp.Reply(reply.Code, reply.Body.String())(w, r, nil)
	})
}
