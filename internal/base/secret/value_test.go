package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestInValueFindsTheWholeValue(t *testing.T) {
	for _, setting := range []string{
		"API_KEY=hunter2", "PGPASSWORD=postgres", "OPENAI_API_KEY_2=abc", "API_KEYS=a,b", "DB_PW=x7", "ACCESS_TOKENS=abc",
		"AUTH_HEADER=Bearer abc", "HEADER=Basic dXNlcjpwdw==",
		"X=Zk3jQ9xLm2Pw7RtYb5NcV8", "X=3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c", "X=0f3a9c1d2e4b5a6978f0e1d2c3b4a596",
		"X=q8JrXUtnF3MI/K7MDzNG/bPxRf9CYw2Lk+PLhKzY", "X=SG.Zk3jQ9xLm2Pw7RtYb5NcV8.Lm2Pw7RtYb5NcV8Zk3jQ9x",
		"SESSION_ID=0f3a9c1d2e4b5a6978f0e1d2c3b4a596", "USER_ID=ghp_" + strings.Repeat("a1B", 12),
		"X=-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := InValue(name, value); !slices.Contains(got, value) {
			t.Errorf("InValue(%q, %q) = %q", name, value, got)
		}
	}
}

func TestInValueFindsWhatIsInside(t *testing.T) {
	for value, want := range map[string]string{
		"postgres://app:PW@db/x":                                    "PW",
		"postgres://app:p/w#x?y@db/x":                               "p/w#x?y",
		"redis://:p%40ss@cache:6379/0":                              "p%40ss",
		"mongodb+srv://app:PW@a.example,b.example/x?w=1":            "PW",
		"http://me@corp.example:PW@proxy:3128":                      "PW",
		"me:PW@proxy:3128":                                          "PW",
		"app:P@W@tcp(db:3306)/x":                                    "P@W",
		"jdbc:oracle:thin:scott/tiger@//db:1521/x":                  "tiger",
		"jdbc:sqlserver://db:1433;user=sa;password=PW;encrypt=true": "PW",
		"jdbc:postgresql://db/x?user=app&password=PW&ssl=true":      "PW",
		"host=db password=PW dbname=x":                              "PW",
		"password = 'P W' host=db":                                  "P W",
		"Server=db;User Id=sa;Password=P W,1;Encrypt=true":          "P W,1",
		"Driver={SQL};Uid=sa;Pwd={P;W};":                            "P;W",
		"AccountName=a;AccountKey=abc+/==;EndpointSuffix=a.example": "abc+/==",
		"team=a,api-key=PW,region=b":                                "PW",
		"-Xmx1g -Ddb.password=PW -server":                           "PW",
		"--verbose --token PW":                                      "PW",
		"X-Team: a\nX-Api-Key: PW":                                  "PW",
		"https://Zk3jQ9xLm2Pw7RtYb5NcV8@errors.example/1":           "Zk3jQ9xLm2Pw7RtYb5NcV8",
		"https://hooks.example/T1/B2/Zk3jQ9xLm2Pw7RtYb5NcV8":        "Zk3jQ9xLm2Pw7RtYb5NcV8",
		"https://a.example/?db=postgres%3A%2F%2Fapp%3APW%40db":      "PW",
		`{"Authorization": "Bearer PW", "Version": "2022-06-28"}`:   "Bearer PW",
		`{"db": {"user": "app", "password": "P\"\u0057"}}`:          `P"W`,
		`{"password": 123456}`:                                      "123456",
		`{"apiKeys": ["PW"]}`:                                       "PW",
		`[{"url": "postgres:\/\/app:PW@db"}]`:                       "PW",
		`{"headers": "{\"token\": \"PW\"}"}`:                        "PW",
	} {
		if got := InValue("CONFIG", value); !slices.Equal(got, []string{want}) {
			t.Errorf("InValue(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestOrdinaryValuesAreNoSecrets(t *testing.T) {
	for line := range strings.Lines(`TABLE=Customer
		TABLE=CustomerOrderLineItemsArchive2024
		TZ=Europe/Berlin
		TZ=America/Argentina/ComodRivadavia
		MODE=mcp
		LOG_LEVEL=info
		ROOT=/tmp/TestCall3456789012/001/a1b2c3d4e5f6a7b8c9d0e1f2
		ROOT=/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T
		ROOT=/Users/me/Documents/Projects/MyApp2024/src
		ROOT=Documents/Projects/MyApplication2024/Sources
		ROOT=C:\Users\me\AppData\Roaming
		PATH=/usr/bin:/opt/node@22/bin
		LLM=claude-3-5-sonnet-20241022
		LLM=gpt-4o-mini-2024-07-18
		LLM=Mixtral-8x7B-Instruct-v01
		LLM=Qwen3-235B-A22B-Instruct-2507-FP8
		LLM=meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8
		LLM=us.anthropic.claude-3-7-sonnet-20250219-v1:0
		AWS_REGION=us-east-1
		ROLE=arn:aws:iam::123456789012:role/ReadOnlyAccess
		AZURE_TENANT_ID=3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c
		AUTHORITY=https://login.example/3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c
		NOTION_DATABASE_ID=0f3a9c1d2e4b5a6978f0e1d2c3b4a596
		GIT_COMMIT=0f3a9c1d2e4b5a6978f0e1d2c3b4a5968778695a
		HOST=a1b2c3d4e5f6g7h8i9j0.db.example
		DATABASE_URL=postgres://app@localhost:5432/x?sslmode=disable
		DATABASE_URL=postgres://app:${PASSWORD}@db/x
		DSN=host=db user=app dbname=x
		REGISTRY=http://localhost:4873/@acme/server
		HTTPS_PROXY=http://proxy:3128
		REMOTE=git@git.example:acme/server.git
		CONTACT=mailto:me@a.example
		IMAGE=acme:1.2@sha256:0f3a9c1d2e4b5a6978f0e1d2c3b4a596
		GOOGLE_APPLICATION_CREDENTIALS=/home/me/account.json
		SSH_KEY=~/.ssh/id_ed25519
		DEFAULT_MAX_TOKENS=4096
		TOKEN_REFRESH_INTERVAL=300
		JWT_ALGORITHM=HS256
		COOKIE_DOMAIN=a.example
		AUTH=off
		API_KEY=
		PLAN=Basic edition
		NODE_OPTIONS=--max-old-space-size=4096 --no-warnings
		TOOLS=getIssue,createIssue,listPullRequests,searchCode
		OPTIONS={"depth": 3, "name": "getCustomer"}`) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if got := InValue(name, value); got != nil {
			t.Errorf("InValue(%q, %q) = %q", name, value, got)
		}
	}
}

func TestNearlyEveryRandomTokenIsFoundByItsShape(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for name, encode := range map[string]func([]byte) string{
		"hex": hex.EncodeToString, "base64": base64.StdEncoding.EncodeToString, "base64url": base64.RawURLEncoding.EncodeToString,
	} {
		const tokens, allowed = 1000, 50
		missed := 0
		for range tokens {
			token := make([]byte, 24)
			_, _ = random.Read(token)
			if InValue("X", encode(token)) == nil {
				missed++
			}
		}
		t.Logf("%s: missed %d of %d", name, missed, tokens)
		if missed > allowed {
			t.Fail()
		}
	}
}

func TestLooksLikeValue(t *testing.T) {
	for want, texts := range map[bool]string{
		true: "abc123def456ghi789 Zk3jQ9xLm2Pw7RtYb5NcV8 AKIAQ3EGRVWXYZ234567 a1b2c3d4 postgres://app:PW@db sk_live_" + strings.Repeat("x", 24),
		false: `S3_KEY_2 API_KEY token K8S_E2E_TOKEN E2B_API_KEY AUTH0_M2M_SECRET NEO4J_PASSWORD OAUTH2_CLIENT_V2 I18N_DIR
			GITHUB_PERSONAL_ACCESS_TOKEN githubPersonalAccessToken myOpenAiApiKeyForCi X509_CERT_SHA256 npm_config_registry debug`,
	} {
		for text := range strings.FieldsSeq(texts) {
			if LooksLikeValue(text) != want {
				t.Errorf("LooksLikeValue(%q) = %v", text, !want)
			}
		}
	}
}

func TestKeptSecretAndItsPasswordOutlastRotatingTokens(t *testing.T) {
	var set Set
	set.Keep("postgres://app:s3cr%40t%20(pw)@db/x")
	for i := range 2 * capacity {
		set.Add(fmt.Sprint("rotating-token-", i))
	}
	for _, echo := range []string{"s3cr%40t%20(pw)", "s3cr@t (pw)", "s3cr%40t+%28pw%29"} {
		if got := set.Text("app: bad password " + echo); got != "app: bad password [REDACTED]" {
			t.Errorf("got %q", got)
		}
	}
}

// FuzzInValue checks that a value which was found is also redacted.
func FuzzInValue(f *testing.F) {
	for _, seed := range []string{"a://b:c@d", "password='a", `{"token":["a"]}`, "a:b@c", "Pwd={a}}};", "x=a%3A%2F%2F"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		var set Set
		set.Keep(value)
		for _, found := range InValue("", value) {
			if !strings.Contains(set.Text(found), Redacted) {
				t.Errorf("%q in %q is not redacted", found, value)
			}
		}
	})
}
