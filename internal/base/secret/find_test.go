package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestIsName(t *testing.T) {
	for want, names := range map[bool]string{
		true: `Authorization Proxy-Authorization Cookie Set-Cookie X-Api-Key x-apikey APIKey api_key key GITHUB_TOKEN
			--password clientSecret OAuthToken AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD DB_PASS X-Auth GITHUB_PAT
			Ocp-Apim-Subscription-Key X-Amz-Signature sig accessToken TOKEN2 API_TOKEN_PROD --figma-api-key`,
		false: `X-Team keyboard max-tokens maxToken author authority Accept monkey PWD PATH bypass tokenizer secretary
			--token-file --no-auth --oauth TOKEN_URL Idempotency-Key PUBLIC_KEY SSH_AUTH_SOCK client_id --`,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsName(name) != want {
				t.Errorf("IsName(%q) = %v", name, !want)
			}
		}
	}
}

func TestInArgs(t *testing.T) {
	github := "ghp_" + strings.Repeat("a1B", 12)
	for _, tt := range []struct{ args, want []string }{
		{[]string{"--password", "hunter2", "--port", "80"}, []string{"hunter2"}},
		{[]string{"--api-key=k=1", "-e", "DB_PASS=p w"}, []string{"k=1", "p w"}},
		{[]string{"--env=TOKEN=abc"}, []string{"abc"}},
		{[]string{"--header", "Authorization: Bearer abc"}, []string{"Bearer abc"}},
		{[]string{"--header=X-Api-Key:abc"}, []string{"abc"}},
		{[]string{"--secret", "/K7MDENG/bPxRfiCY"}, []string{"/K7MDENG/bPxRfiCY"}},
		{[]string{"--db=postgres://app:p%40ss@db.example/app"}, []string{"p%40ss"}},
		{[]string{"sh", "-c", "TEAM=a serve --token 'abc' https://a.example?key=k1"}, []string{"abc", "k1"}},
		{[]string{"sh", "-c", "TOKEN=abc proxy -H 'Cookie: a=b; c=d'"}, []string{"abc", "a=b; c=d"}},
		{[]string{"serve", "-c", `{"team": "a", "token": "abc"}`}, []string{"abc"}},
		{[]string{"--config", `{"team":"a","apiKey":"abc"}`}, []string{"abc"}},
		{[]string{github, "--token", github}, []string{github}},

		{[]string{"npx", "-y", "@acme/token-server@1.2.3", "secret-server==2.0", "sk-learn-model-context-server"}, nil},
		{[]string{"docker", "run", "-e", "GITHUB_TOKEN", "vault-secret:latest", "acme/auth:1.2", "mcp-auth:1.2.3"}, nil},
		{[]string{"--token", "$TOKEN", "--key=${KEY}", "Authorization: Bearer ${TOKEN}"}, nil},
		{[]string{"--key", "/etc/tls/a", "--credentials", "creds.json", "SECRET=~/s", "--token-file", "t"}, nil},
		{[]string{"--auth", "--verbose", "--auth", "oauth", "--max-tokens", "100", "--token=", "--password"}, nil},
		{[]string{"node", `C:\tools\node_modules\@acme\server\index.js`}, nil},
		{[]string{"git+https://git.example/acme/server@0f3a9c1d2e4b5a6978f0e1d2c3b4a5968778695a"}, nil},
	} {
		if got := InArgs(tt.args); !slices.Equal(got, tt.want) {
			t.Errorf("InArgs(%q) = %q, want %q", tt.args, got, tt.want)
		}
	}
}

func TestInURL(t *testing.T) {
	for rawURL, want := range map[string][]string{
		"https://me:p@ss%zz@a.example/mcp":                                 {"p@ss%zz"},
		"https://a.example/mcp?team=a&api%5Fkey=k%2B1#access_token=t":      {"k%2B1", "t"},
		"https://a.example/s/Zk3jQ9xLm2Pw7RtYb5NcV8/mcp":                   {"Zk3jQ9xLm2Pw7RtYb5NcV8"},
		"https://a.example/3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c/mcp":       {"3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c"},
		"https://Zk3jQ9xLm2Pw7RtYb5NcV8@a.example":                         {"Zk3jQ9xLm2Pw7RtYb5NcV8"},
		"https://me@a.example:8443/v1/model-context-protocol-2025-06-18/x": nil,
		"https://a.example/ModelContextProtocolServer?key=${KEY}&token=":   nil,
		"http://[::1]:80/mcp?author=me@a.example":                          nil,
		"https://a.example/mcp;token=hunter2;team=a/x":                     {"hunter2"},
		"sqlserver://h?user=a&pwd=hunter2":                                 {"hunter2"},
		`https://a.example?config={"apiKey":"hunter2"}`:                    {"hunter2"},
		"https://a.example?config=%7B%22token%22%3A+%22hunter2%22%7D":      {"hunter2"},
		"https://a.example?config=eyJhcGlLZXkiOiJodW50ZXIyIn0%3D":          {"eyJhcGlLZXkiOiJodW50ZXIyIn0%3D"},
		`https://a.example?config=eyJ0ZWFtIjoiYSJ9&more={"key":"${KEY}"}`:  nil,
		"": nil,
	} {
		if got := InURL(rawURL); !slices.Equal(got, want) {
			t.Errorf("InURL(%q) = %q, want %q", rawURL, got, want)
		}
	}
}
