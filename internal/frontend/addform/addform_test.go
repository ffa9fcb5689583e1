package addform

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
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
		"x --cwd /a --env A=B_C -- run --url a,b": {
			Command: "run", Args: []string{"--url", "a,b"}, Cwd: "/a", Env: map[string]host.EnvRef{"A": {Env: "B_C"}},
		},
		"x --env A -e B=c=d -e C= --env D=D_2 --env-default D=e --env-optional F run -y --port 1": {
			Command: "run", Args: []string{"-y", "--port", "1"},
			Env: map[string]host.EnvRef{"A": {Env: "A"}, "B": {Value: "c=d"}, "C": {}, "D": {Env: "D_2", Default: new("e")}, "F": {Env: "F", Optional: true}},
		},
		"--transport http x https://a.example --keep-alive --read-only --root /a --root /b": {
			Type: "http", URL: "https://a.example", KeepAlive: true, ReadOnly: true, Roots: []string{"/a", "/b"},
		},
		"-e A=1 B=2 x --env C=C_2 D=D_2 -- E=5 run F=6": {
			Command: "run", Args: []string{"F=6"},
			Env: map[string]host.EnvRef{"A": {Value: "1"}, "B": {Value: "2"}, "C": {Env: "C_2"}, "D": {Env: "D_2"}, "E": {Value: "5"}},
		},
		`x "run -y 'a b'"`:    {Command: "run", Args: []string{"-y", "a b"}},
		`x "/bin/sh -e"`:      {Command: "/bin/sh", Args: []string{"-e"}},
		`x "/opt/My App/run"`: {Command: "/opt/My App/run", Args: []string{}},
		"x --client-cert c --client-key k --ca-file a --tls-server-name n": {TLS: &host.TLS{ClientCert: "c", ClientKey: "k", CA: "a", ServerName: "n"}},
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
		if diff := cmp.Diff(Form{Name: "x", Server: want}, form, cmp.AllowUnexported(Form{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestLikelyMistakesInACommandAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"x localhost:3000/mcp":                    "must begin with http://",
		"x --scope team -- run":                   "takes user or project",
		"x -- docker run -e TOKEN image":          "--env TOKEN",
		"x -- run '--key=${KEY}'":                 "does not expand ${KEY}",
		"x --env T -- docker run -e T -e A=b img": "",
		"x -- bash -c 'run ${HOME}'":              "",
	} {
		form, err := parse(t, line)
		said := strings.Join(form.Notes, "\n")
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("%s: got %q, want %q", line, said, want)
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

func TestLikelyMistakesGetANote(t *testing.T) {
	for line, want := range map[string]string{
		"x --env LOG_LEVEL=debug -- run": "prime mcp set x --env-value LOG_LEVEL=debug",
		"x run --read-only":              "--read-only follows the command",
	} {
		form, err := parse(t, line)
		if err != nil || !strings.Contains(strings.Join(form.Notes, " "), want) {
			t.Errorf("%s: got %q, %v", line, form.Notes, err)
		}
	}
}

func TestAChangeTouchesOnlyWhatItNames(t *testing.T) {
	const before = `{"type":"stdio","command":"run","args":["a"],"cwd":"/a","env":{"A":{"env":"X"},"B":"b"},"options":{"z":9007199254740993,"a":1},"keepAlive":true}`
	for line, edits := range map[string][]string{
		"-e C=c":                           {`"B":"b"`, `"B":"b","C":"c"`},
		"--env-default A=d":                {`"X"`, `"X","default":"d"`},
		"--unset env.A --unset cwd":        {`"A":{"env":"X"},`, ``, `"cwd":"/a",`, ``},
		"--unset env -e C=c":               {`"A":{"env":"X"},"B":"b"`, `"C":"c"`},
		"--unset options.a":                {`,"a":1`, ``},
		"--keep-alive=false":               {`,"keepAlive":true`, ``},
		"--unset keep-alive -- other":      {`,"keepAlive":true`, ``, `"run","args":["a"]`, `"other"`},
		"--unset command --url https://a/": {`"stdio","command":"run"`, `"http","url":"https://a/"`},
	} {
		words, _ := shellquote.Split("x " + line)
		parsed, err := argv.Parse(ChangeFlags(), words)
		if err != nil {
			t.Fatal(err)
		}
		change, err := ReadChange(parsed)
		var got, want host.Server
		err = errors.Join(err, json.Unmarshal([]byte(before), &got), json.Unmarshal([]byte(strings.NewReplacer(edits...).Replace(before)), &want))
		err = errors.Join(err, change.Apply(newHost(t), &got))
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestRefusalsQuoteNoValue(t *testing.T) {
	for line, want := range map[string]string{
		"--oauth":                                    "needs a NAME",
		"https://a.example/hunter2":                  "a NAME before the URL",
		"x --url u https://a.example/hunter2":        "takes one URL",
		"x --env API_KEY=hunter2 -- run":             "looks like a secret",
		"x --env A=hunter2x3y4z5 -- run":             "looks like a secret",
		"x --env DB=postgres://me:hunter2@db -- run": "looks like a secret",
		"x --env DIR=/hunter2 -- run":                "got a value",
		"x --bearer-token-env-var hunter2":           "looks like a secret",
		"x --header-env X-Key=hunter2":               "looks like a secret",
		"x --env A -e A=hunter2":                     "both a plain value and a variable",
		"x --":                                       "a command must follow --",
		"x --service context7 -- hunter2":            "runs no command",
		"x --set a=hunter2":                          "--set needs --service",
		"x --service render --set api-key=hunter2!":  "not the secret itself",
		"x --header 'Bearer hunter2'":                "--header takes 'NAME: VALUE'",
		"x --header A:hunter2 --header A:b":          "--header gives A twice",
		"x -e hunter2 -- run":                        "--env-value takes KEY=TEXT",
		"x --option a@=hunter2":                      "--option takes KEY=VALUE or KEY:=JSON",
		"x --auth-option callbackPort=hunter2":       "--auth-option callbackPort takes integer",
		"x --call-timeout-ms hunter2":                "takes a positive whole number",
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
