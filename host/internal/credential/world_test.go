package credential

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

const (
	endpoint      = "https://a.example/mcp"
	tokenLifetime = time.Hour
)

// A world is an agent directory, and a provider that rotates its tokens and
// fails the test if one is spent twice. Token n comes with refresh token "r<n>".
type world struct {
	*testing.T
	dir string
	// signs makes the plugin answer per request.
	signs bool
	// during runs after the provider has rotated a token, before its reply arrives.
	during func(p *fakeProcess)

	mu        sync.Mutex
	token     int
	requests  []sdk.AuthRequest
	processes []*fakeProcess
}

// inWorld runs test on a fake clock, with a stored grant that expires in an hour.
func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, dir: t.TempDir(), during: func(*fakeProcess) { time.Sleep(200 * time.Millisecond) }}
		w.storeGrant(0)
		test(w)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func grantFor(token int) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"oauth","access":"a%d","refresh":"r%[1]d","expires":%d,"endpoint":%q}`,
		token, time.Now().Add(tokenLifetime).UnixMilli(), endpoint)
}

// storeGrant writes auth.json as another program would.
func (w *world) storeGrant(token int) {
	if err := os.WriteFile(w.path("auth.json"), fmt.Appendf(nil, `{"mcp:a":%s}`, grantFor(token)), 0o600); err != nil {
		w.Error(err)
	}
}

func (w *world) wantStored(refreshToken string) {
	w.Helper()
	data, _ := os.ReadFile(w.path("auth.json"))
	if got := gjson.GetBytes(data, "mcp:a.refresh").Str; got != refreshToken {
		w.Errorf("the stored refresh token is %q, want %q", got, refreshToken)
	}
}

// source stands for one prime process.
func (w *world) source() *Source {
	agentDir := store.Open(w.dir)
	s := NewSource(Config{
		Plugin:  "fake",
		Learned: func(*sdk.Credential) {},
		Vault: &Vault{
			Store: agentDir, Slot: agentDir.SharedSlot("a"), ID: "a", Endpoint: endpoint,
			Proof: func(g store.Grant) string { return string(g) },
		},
	})
	s.plugin.start = func(context.Context) (process, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		p := &fakeProcess{world: w, gone: make(chan struct{}), resumed: make(chan struct{}, 10)}
		w.processes = append(w.processes, p)
		return p, nil
	}
	w.Cleanup(s.Close)
	return s
}

// wantToken gets a credential for a request, and checks its access token.
func (w *world) wantToken(s *Source, refusal Refusal, want string) Answer {
	w.Helper()
	answer, err := s.Get(w.Context(), &sdk.HTTPRequest{Method: "POST", URL: endpoint}, refusal)
	if err != nil {
		w.Errorf("got %v, want the token %s", err, want)
	} else if got := answer.Headers["Authorization"]; got != want {
		w.Errorf("got the token %s, want %s", got, want)
	}
	return answer
}

func (w *world) files() (paths []string) {
	w.must(filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path[len(w.dir):])
		return err
	}))
	return paths[1:]
}

func refusalOf(answer Answer, status int, header string) Refusal {
	return Refusal{&sdk.Challenge{Status: status, WWWAuthenticate: []string{header}}, answer.Generation}
}

// A fakeProcess behaves as the oauth plugin does. An access token works for
// five minutes past the time at which it is due for renewal.
type fakeProcess struct {
	*world
	gone, resumed chan struct{}
	end           sync.Once
}

func (p *fakeProcess) Gone() <-chan struct{} { return p.gone }
func (p *fakeProcess) Stop()                 { p.Kill() }
func (p *fakeProcess) Kill()                 { p.end.Do(func() { close(p.gone) }) }

func (p *fakeProcess) Resume() {
	select {
	case p.resumed <- struct{}{}:
	default:
	}
}

func (p *fakeProcess) Resolve(ctx context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	p.mu.Lock()
	p.requests = append(p.requests, *req)
	p.mu.Unlock()

	credential := p.credential(req.State)
	overdue := time.Since(credential.Expires)
	switch {
	case req.State == nil || concernsOneRequest(req.Challenge):
		return nil, sdk.Errorf(sdk.AuthRequired, "sign in")
	case req.Challenge == nil && overdue < 0:
		return credential, nil
	case req.ReadOnly && req.Challenge == nil && overdue < 5*time.Minute:
		credential.Expires = time.Now().Add(30 * time.Second)
		return credential, nil
	case req.ReadOnly:
		return nil, sdk.Errorf(sdk.Unavailable, "the token needs a refresh")
	}

	state := grantFor(p.rotate(gjson.GetBytes(req.State, "refresh").Str))
	replied := make(chan struct{})
	go func() {
		defer close(replied)
		p.during(p)
	}()
	select {
	case <-replied:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.gone:
		return nil, sdk.Errorf(sdk.Closed, "plugin fake exited")
	}
	credential = p.credential(state)
	credential.State = state
	return credential, nil
}

func (p *fakeProcess) credential(state []byte) *sdk.Credential {
	return &sdk.Credential{
		Headers:    map[string]string{"Authorization": gjson.GetBytes(state, "access").Str},
		Expires:    time.UnixMilli(gjson.GetBytes(state, "expires").Int()),
		PerRequest: p.signs,
	}
}

func (w *world) rotate(refreshToken string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if refreshToken != fmt.Sprint("r", w.token) {
		w.Errorf("the refresh token %s was spent again", refreshToken)
	}
	w.token++
	return w.token
}
