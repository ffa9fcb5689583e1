package faults

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// A staticAuth is a way to send the variable API_CREDENTIAL.
type staticAuth struct {
	fields         fields
	header, prefix string
}

var staticAuths = map[string]staticAuth{
	"bearer": {fields{"bearerTokenEnvVar": "API_CREDENTIAL"}, "Authorization", "Bearer "},
	"header": {fields{"headersFromEnv": map[string]string{"X-Api-Key": "API_CREDENTIAL"}}, "X-Api-Key", ""},
}

func (a staticAuth) accepting(value string) script {
	return script{HTTP: testserver.HTTP{Require: map[string]string{a.header: a.prefix + value}}}
}

func (s *scene) wantNoSecretOnDisk() {
	s.t.Helper()
	err := filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(s.ReadFile(path), secretValue) {
			s.t.Errorf("%s holds the secret", path)
		}
		return err
	})
	primetest.Check(s.t, err)
}

func TestStaticCredentialIsSentAndShownNowhere(t *testing.T) {
	each(t, staticAuths, func(t *testing.T, auth staticAuth) {
		on(t, overHTTP, func(_ *testing.T, s *scene) {
			s.serve(auth.accepting(secretValue), auth.fields)
			s.Env["API_CREDENTIAL"], s.Env["PRIME_MCP_LOG"] = secretValue, "trace"
			s.call("say", "text=hello").OK().WantStdout("hello").WantNowhere(secretValue)
			s.Run("mcp", "get", name).OK().WantNowhere(secretValue)
			s.wantStatus(host.StatusConnected)
			s.wantNoSecretOnDisk()
		})
	})
}

func TestMissingCredentialFailsBeforeTheNetwork(t *testing.T) {
	each(t, staticAuths, func(t *testing.T, auth staticAuth) {
		s := newScene(t, json2026)
		server := s.serve(script{}, auth.fields)
		s.call("echo").WantExit(primetest.ExitCredentials).WantStderr("API_CREDENTIAL").WantNowhere("mcp login")
		for _, blank := range []string{"", " \n"} {
			s.Env["API_CREDENTIAL"] = blank
			s.call("echo").WantExit(primetest.ExitCredentials).WantStderr("API_CREDENTIAL")
		}
		primetest.WantEqual(t, "requests", len(server.Entries()), 0)
	})
}

func TestRejectedStaticCredentialDoesNotStartOAuth(t *testing.T) {
	each(t, staticAuths, func(t *testing.T, auth staticAuth) {
		on(t, overHTTP, func(t *testing.T, s *scene) {
			server := s.serve(auth.accepting("another"), auth.fields)
			s.Env["API_CREDENTIAL"] = secretValue
			s.call("echo").WantExit(primetest.ExitCredentials).WantStderr("rejected", "API_CREDENTIAL").WantNowhere(secretValue, "mcp login")
			requests := server.Entries(http.MethodGet, http.MethodPost)
			for _, request := range requests {
				if strings.Contains(request.Detail, "well-known") {
					t.Errorf("OAuth discovery: %s", request.Detail)
				}
			}
			primetest.WantEqual(t, "attempts with the same credential", len(requests), 1)
			s.wantStatus(host.StatusError)
			s.wantNoSecretOnDisk()
		})
	})
}

func TestRejectionOfOneCallKeepsTheSession(t *testing.T) {
	on(t, overHTTP, func(t *testing.T, s *scene) {
		server := s.serve(faults(testserver.Fault{On: "tools/call", Skip: 1, Times: 1, Response: testserver.Response{Status: 401}}), staticAuths["bearer"].fields)
		s.Env["API_CREDENTIAL"] = secretValue
		h := s.live()
		h.wantCount(1)
		wantError(t, h.try("write", "{}"), host.CodeCredentials)
		server.WantCount(testserver.Write, 0)
		h.wantCount(2)
	})
}

func TestCredentialWithALineBreakIsRefused(t *testing.T) {
	each(t, staticAuths, func(t *testing.T, auth staticAuth) {
		s := newScene(t, json2026)
		server := s.serve(script{}, auth.fields)
		s.Env["API_CREDENTIAL"] = secretValue + "\r\nX-Injected: 1"
		s.call("echo").WantExit(primetest.ExitCredentials).WantStderr("API_CREDENTIAL").WantNowhere(secretValue)
		primetest.WantEqual(t, "requests", len(server.Entries()), 0)
	})
}

func TestBearerTokenIsTrimmedAndBeatsALiteralHeader(t *testing.T) {
	s := newScene(t, json2026)
	s.serve(script{}, staticAuths["bearer"].fields, fields{"headers": map[string]string{"authorization": "Basic old", "X-Team": "blue"}})
	s.Env["API_CREDENTIAL"] = " " + secretValue + "\n"
	headers := s.report().Headers
	primetest.WantEqual(t, "Authorization", headers["Authorization"], "Bearer "+secretValue)
	primetest.WantEqual(t, "X-Team", headers["X-Team"], "blue")
}

func TestEchoedCredentialIsRedacted(t *testing.T) {
	each(t, staticAuths, func(t *testing.T, auth staticAuth) {
		s := newScene(t, json2026)
		s.Env["API_CREDENTIAL"] = secretValue
		leak := "you sent ${header:" + auth.header + "}"

		s.serve(script{}, auth.fields)
		s.call("fail", "message="+leak).WantExit(primetest.ExitToolError).WantStderr("you sent").WantNowhere(secretValue)
		s.call("fail", "message="+leak, "--json").WantExit(primetest.ExitToolError).WantNowhere(secretValue)
		s.call("rpc_error", "message="+leak).WantExit(primetest.ExitFailed).WantStderr("you sent").WantNowhere(secretValue)

		s.serve(faults(testserver.Fault{On: "tools/call", Response: testserver.Response{Status: 500, Body: leak}}), auth.fields)
		s.call("echo").WantExit(primetest.ExitUnknown).WantStderr("you sent").WantNowhere(secretValue)

		s.serve(script{Results: map[string]string{"tools/list": `{"tools":[` + testserver.Tool("leaky", leak) + `]}`}}, auth.fields)
		s.tools().OK().WantStdout("you sent").WantNowhere(secretValue)

		s.serve(script{Errors: map[string]string{"tools/list": leak}}, auth.fields)
		s.tools().WantExit(primetest.ExitUnreachable).WantStderr("you sent").WantNowhere(secretValue)
		s.wantNoSecretOnDisk()
	})
}

func TestSecretInAURLStaysOutOfErrors(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(faults(testserver.Fault{Response: testserver.Response{Status: 503}}))
	s.Env["PRIME_MCP_LOG"] = "trace"
	s.set(fields{"url": server.URL + "?api_key=" + secretValue})
	s.call("echo").WantExit(primetest.ExitUnreachable).WantNowhere(secretValue)
	s.Run("mcp", "list", "--json").OK().WantNowhere(secretValue)
	primetest.WantEqual(t, "request", server.Entries(http.MethodPost)[0].Detail, "/mcp?api_key="+secretValue)
}
