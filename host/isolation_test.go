package host_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func refersTo(names ...string) primetest.Fields {
	env := map[string]any{}
	for _, name := range names {
		env[name] = map[string]string{"env": name}
	}
	return primetest.Fields{"env": env}
}

// echoed returns the error of a call that makes the server say message.
func echoed(t *testing.T, h *host.Host, id, message string) string {
	t.Helper()
	arguments := must(json.Marshal(map[string]any{"code": -32000, "message": message}))(t)
	_, err := h.Call(t.Context(), id, "rpc_error", arguments, nil)
	_, said, _ := strings.Cut(wantCode(t, err, host.CodeRPC).Message, "error -32000: ")
	return said
}

func TestOrdinaryValuesAreLeftAlone(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	values := map[string]string{
		"TABLE": "Customer", "TZ": "Europe/Berlin", "ROOT": w.Dir, "MODE": "mcp",
		"MODEL": "large-3-5-chat-20250101", "BUCKET": "my-company-data-bucket", "DB_PASSWORD": "postgres",
	}
	for name, value := range values {
		w.Env[name] = value
	}
	tool := `{"name":"getCustomer_postgres","inputSchema":{"default":"Europe/Berlin"}}`
	w.AddStdio("db", testserver.Script{Tools: []string{tool}}, refersTo("TABLE", "TZ", "ROOT", "MODE", "MODEL", "BUCKET", "DB_PASSWORD"))
	h := newHost(t, w)

	primetest.WantEqual(t, "the tool", string(must(h.Tool(t.Context(), "db", "getCustomer_postgres"))(t)), tool)
	must(h.Call(t.Context(), "db", "getCustomer_postgres", nil, nil))(t)
	primetest.WantEqual(t, "the error", echoed(t, h, "db", "$TABLE $TZ ENOENT $ROOT/nope.txt $MODE $MODEL $BUCKET $DB_PASSWORD"),
		"Customer Europe/Berlin ENOENT "+w.Dir+"/nope.txt mcp large-3-5-chat-20250101 my-company-data-bucket [REDACTED]")
	_, err := h.Call(t.Context(), "db", "missing", nil, nil)
	primetest.WantContains(t, wantCode(t, err, host.CodeNotFound).Hint, "prime mcp tools db")
}

func TestSecretsInsideValuesAreRedactedFromTheirOwnConnectionAlone(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["DATABASE_URL"] = "postgres://app:wren%40night@db.example/x"
	w.Env["CONFIG"] = `{"team":"blue","token":"heron-at-dawn"}`
	w.Env["HTTPS_PROXY"] = "http://me:finch-at-noon@proxy.example:3128"
	w.AddStdio("db", testserver.Script{}, refersTo("DATABASE_URL", "CONFIG"))
	w.AddStdio("other", testserver.Script{})
	h := newHost(t, w)

	primetest.WantEqual(t, "the error", echoed(t, h, "db", "wren@night heron-at-dawn finch-at-noon blue db.example"), "[REDACTED] [REDACTED] [REDACTED] blue db.example")
	primetest.WantEqual(t, "another server's error", echoed(t, h, "other", "heron-at-dawn"), "heron-at-dawn")
}

func TestKeyIsStillRedactedAfterManyRefreshes(t *testing.T) {
	t.Parallel()
	primetest.Slow(t)
	w := primetest.New(t)
	var issued, revoked atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(rw, `{"token_type":"Bearer","access_token":"access-token-%[1]d","refresh_token":"refresh-token-%[1]d"}`, issued.Add(1))
	}))
	defer provider.Close()
	server := w.HTTP(testserver.Script{}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == fmt.Sprint("Bearer access-token-", revoked.Load()) {
				rw.WriteHeader(http.StatusUnauthorized)
			} else {
				next.ServeHTTP(rw, r)
			}
		})
	})
	w.Env["GATEWAY_KEY"], w.Env["API_KEY"] = "gateway-key-1234", "another-key-5678"
	w.SetServer("web", server.Fields(), primetest.Fields{"oauth": true, "headersFromEnv": map[string]string{"X-Key": "GATEWAY_KEY"}})
	w.AddStdio("local", testserver.Script{}, refersTo("API_KEY"))
	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), fmt.Sprintf(
		`{"mcp:web":{"type":"oauth","access":"access-token-0","refresh":"r","expires":99999999999999,"clientId":"c","endpoint":%q,"tokenEndpoint":%q}}`, server.URL, provider.URL))
	h := newHost(t, w)

	must(h.Tools(t.Context(), "local"))(t)
	for range 150 {
		revoked.Store(issued.Load())
		must(h.Call(t.Context(), "web", "echo", nil, nil))(t)
	}
	primetest.WantEqual(t, "the refreshes", issued.Load(), 150)
	primetest.WantEqual(t, "the error", echoed(t, h, "local", "$API_KEY"), "[REDACTED]")
	primetest.WantNone(t, echoed(t, h, "web", "${header:X-Key} ${header:Authorization}"), "gateway-key", "access-token")
}

func TestKernelConfigHoldsNoCredential(t *testing.T) {
	const url, key = "https://birch.example/mcp", "owl-at-dusk"
	for name, fields := range map[string]primetest.Fields{
		"headers":     {"headers": map[string]string{"Authorization": key, "X-Team": "blue"}},
		"authOptions": {"auth": "headers", "authOptions": map[string]any{"values": map[string]string{"Authorization": key, "X-Team": "blue"}}},
	} {
		w := primetest.New(t)
		w.SetServer("birch", primetest.Fields{"url": url}, fields)
		var warning string
		h := newHost(t, w).For(host.Caller{Warn: func(message string) { warning = message }})
		config := string(must(h.KernelConfig("birch"))(t))
		if strings.Contains(config, key) || strings.Contains(config, "Authorization") || !strings.Contains(config, `"X-Team":"blue"`) {
			t.Errorf("%s: got %s", name, config)
		}
		primetest.WantContains(t, warning, "will not send the header Authorization")
	}
}

func TestKernelConfigDeclaresAServerWithNoLoginButNotAService(t *testing.T) {
	w := primetest.New(t)
	w.SetServer("birch", primetest.Fields{"type": "http", "url": "https://birch.example/mcp", "oauth": true})
	h := newHost(t, w)
	primetest.WantEqual(t, "the server", string(must(h.KernelConfig("birch"))(t)), `{"type":"http","url":"https://birch.example/mcp","oauth":true}`)
	primetest.WantEqual(t, "the service", string(must(h.KernelConfig("notion"))(t)), "{}")
}

func TestCallerGetsCopies(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, primetest.Fields{"disabledTools": []string{"write"}})
	h := newHost(t, w)

	must(h.Server("db"))(t).DisabledTools[0] = "other"
	_, err := h.Call(t.Context(), "db", "write", nil, nil)
	wantCode(t, err, host.CodeExcluded)

	clear(must(h.Tools(t.Context(), "db"))(t)[0])
	primetest.WantEqual(t, "the first tool", must(h.Tools(t.Context(), "db"))(t)[0].Name(), "echo")
}

func TestServerAndEntryHaveTheSameFields(t *testing.T) {
	describe := func(t reflect.Type) (fields []string) {
		for field := range t.Fields() {
			fields = append(fields, fmt.Sprint(field.Name, field.Type.Kind(), field.Tag))
		}
		return fields
	}
	for public, internal := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[host.Server](): reflect.TypeFor[resolve.Entry](),
		reflect.TypeFor[host.TLS]():    reflect.TypeFor[resolve.TLS](),
	} {
		if got, want := describe(public), describe(internal); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestErrorIsData(t *testing.T) {
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, refersTo("A", "B", "C"))
	_, err := newHost(t, w).Tools(t.Context(), "db")
	e := wantCode(t, err, host.CodeCredentials)
	primetest.WantEqual(t, "the data", fmt.Sprint(e.Connection, " ", e.Step, " ", *e.Remedy), "db variables {set_variables [A B C] []}")
	primetest.WantEqual(t, "the message", e.Message, "db: the environment variables A, B and C are unset or empty")
}
