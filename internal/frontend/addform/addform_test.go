package addform

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func newHost(t testing.TB) *host.Host {
	h, err := host.New(&host.Options{AgentDir: t.TempDir(), Builtins: builtin.Infos()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func parse(t *testing.T, line string) (Form, error) {
	words, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return Parse(newHost(t), words)
}

func TestFlagsBecomeFields(t *testing.T) {
	for line, want := range map[string]host.Server{
		"x --cwd /a --env A=B -- run --url a,b": {
			Command: "run", Args: []string{"--url", "a,b"}, Cwd: "/a", Env: map[string]host.EnvRef{"A": {Env: "B"}},
		},
		"--url u x --header 'A: b, c:d ' --header-env K=V --bearer-token-env-var T": {
			URL: "u", Headers: map[string]string{"A": "b, c:d"}, HeadersFromEnv: map[string]string{"K": "V"}, BearerTokenEnvVar: "T",
		},
		"x --oauth --oauth-client-id i --oauth-client-secret-env-var S --oauth-client-metadata-url m --oauth-scope 'a b' --oauth-scope c,d": {
			OAuth: true, OAuthClientID: "i", OAuthClientSecretEnvVar: "S", OAuthClientMetadataURL: "m", OAuthScopes: []string{"a", "b", "c,d"},
		},
		"x --enabled-tools 'a, b' --enabled-tools a --disabled-tools c": {EnabledTools: []string{"a", "b"}, DisabledTools: []string{"c"}},
		"x --enabled-tools ''": {EnabledTools: []string{}},
		"x --startup-timeout-ms 1 --call-timeout-ms 2 --protocol-version v": {StartupTimeoutMs: 1, CallTimeoutMs: 2, ProtocolVersion: "v"},
		"x --url u --oauth --auth-option callbackPort=8080 --auth-option clientId=8080": {
			URL: "u", OAuth: true, AuthOptions: json.RawMessage(`{"callbackPort":8080,"clientId":"8080"}`),
		},
		"x --transport mine --auth theirs --option a=1 --option b:=1": {Type: "mine", Auth: "theirs", Options: json.RawMessage(`{"a":"1","b":1}`)},
	} {
		form, err := parse(t, line)
		if diff := cmp.Diff(Form{Name: "x", Server: want}, form); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestACatalogsCommandIsOfferedForConsent(t *testing.T) {
	form, err := parse(t, "x --service git --set 'repository=/my app' --call-timeout-ms 5 --yes --force")
	if err != nil || form.Command != "uvx mcp-server-git --repository '/my app'" || form.Caution == "" ||
		form.Server.CallTimeoutMs != 5 || !form.Yes || !form.Force {
		t.Errorf("got %+v, %v", form, err)
	}
}

func TestRefusalsQuoteNoValue(t *testing.T) {
	for line, want := range map[string]string{
		"--oauth":                    "needs a NAME",
		"x run --key hunter2":        "a command after --",
		"https://a.example/hunter2":  "a URL goes after --url",
		"x --":                       "a command must follow --",
		"x --service git -- hunter2": "fill it in with --set",
		"x --set a=hunter2":          "--set needs --service",
		"x --service render --set api-key=hunter2!": "not the secret itself",
		"x --header 'Bearer hunter2'":               "--header takes 'NAME: VALUE'",
		"x --header A:hunter2 --header A:b":         "--header gives A twice",
		"x --env hunter2 -- run":                    "--env takes CHILD=SOURCE",
		"x --option a@=hunter2":                     "--option takes KEY=VALUE or KEY:=JSON",
		"x --auth-option callbackPort=hunter2":      "--auth-option callbackPort takes integer",
		"x --call-timeout-ms hunter2":               "takes a positive whole number",
	} {
		_, err := parse(t, line)
		e, ok := errors.AsType[*host.Error](err)
		if !ok || e.Code != host.CodeUsage || !strings.Contains(e.Message, want) || e.Hint == "" || strings.Contains(e.Message+e.Hint, "hunter2") {
			t.Errorf("%s: got %#v, want %q", line, err, want)
		}
	}
}

// Any words give a server that can be written, or an error that can be shown.
func FuzzParse(f *testing.F) {
	f.Add("x\n--url\nhttps://a.example\n--header\nA: b\n--auth-option\nscopes=a")
	f.Add("x\n--service\ngit\n--set\nrepository=\x1b[2J")
	f.Add("x\n--option\nenv:={}\n--env\nA=B\n--\nrun")
	h := newHost(f)
	f.Fuzz(func(t *testing.T, text string) {
		form, err := Parse(h, strings.Split(text, "\n"))
		if err == nil {
			if _, err := json.Marshal(form.Server); err != nil || termtext.Clean(form.Command) != form.Command {
				t.Fatalf("%+v: %v", form, err)
			}
		} else if e, ok := errors.AsType[*host.Error](err); !ok || termtext.Clean(e.Message) != e.Message {
			t.Fatalf("%#v", err)
		}
	})
}
