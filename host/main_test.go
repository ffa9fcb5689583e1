package host_test

import (
	"errors"
	"os"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// The test binary is its own plugins, so that -race covers them too.
func TestMain(m *testing.M) {
	builtin.Serve()
	os.Exit(m.Run())
}

func newHost(t *testing.T, w *primetest.World) *host.Host {
	t.Helper()
	h, err := host.New(&host.Options{AgentDir: w.AgentDir, Builtins: builtin.Infos()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return inWorld(h, w)
}

// inWorld gives h the world's directory and environment as they are now.
func inWorld(h *host.Host, w *primetest.World) *host.Host {
	return h.For(host.Caller{Dir: w.Dir, Env: w.Environ()})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantCode(t *testing.T, err error, code host.Code) host.Error {
	t.Helper()
	e, ok := errors.AsType[*host.Error](err)
	if !ok || e.Code != code {
		t.Fatalf("got %#v, want an error with code %s", err, code)
	}
	return *e
}

func wantStatus(t *testing.T, h *host.Host, id string, want host.Status) host.Connection {
	t.Helper()
	row := must(h.Connection(id))(t)
	if row.Status != want {
		t.Fatalf("%s is %s (%+v), want %s", id, row.Status, row, want)
	}
	return row
}
