package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// TestStories runs each file in testdata through the real binary. A story has
// prime (also as prime-mcp) and testserver on its PATH, its agent directory in $WORK/agent, a server
// at $URL, and one at $GUARDED_URL that wants the bearer token "open-sesame".
func TestStories(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	for name, path := range map[string]string{"prime": primetest.Binary(t), "prime-mcp": primetest.Binary(t), "testserver": primetest.ServerBinary(t)} {
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			w := primetest.New(t)
			guarded := testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer open-sesame"}}}
			w.Env["URL"], w.Env["GUARDED_URL"] = w.HTTP(testserver.Script{}).URL, w.HTTP(guarded).URL
			w.Env["PATH"] = bin + string(os.PathListSeparator) + w.Env["PATH"]
			w.Env["PRIME_AGENT_CODING_AGENT_DIR"] = filepath.Join(env.WorkDir, "agent")
			w.Env["HTTPS_PROXY"] = deadEnd(t)
			env.Vars = append(env.Vars, w.Environ()...)
			return nil
		},
	})
}

// deadEnd returns a proxy that fails the test if it is used: the catalog holds real addresses.
func deadEnd(t testing.TB) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("prime tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// exits is "exits STATUS PROGRAM ARG...": an exec that must fail with that status.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARG...")
	}
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}
