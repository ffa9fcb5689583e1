//go:build interop

package interop

import (
	"path/filepath"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// diskScript runs a command with the agent directory on a small file system of
// its own that $SPOIL has made unwritable, then copies the directory back.
const diskScript = `set -e
cp -a "$AGENT" "$COPY"; mount -t tmpfs -o size=1m tmpfs "$AGENT"; cp -a "$COPY/." "$AGENT"
eval "$SPOIL"
status=0; "$@" || status=$?
rm -r "$COPY"; cp -a "$AGENT" "$COPY"; rm -f "$COPY/filler"; umount "$AGENT"; rm -r "$AGENT"; mv "$COPY" "$AGENT"
exit $status`

func TestUnwritableAgentDirectoryLosesNothing(t *testing.T) {
	for cause, spoil := range map[string]string{
		"no space left on device": `cat /dev/zero >"$AGENT/filler" 2>/dev/null || true`,
		"read-only file system":   `mount -o remount,ro "$AGENT"`,
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			provider := testidp.Start(t, testserver.New(testserver.Script{}), testidp.Config{Clients: map[string]testidp.Client{"c": {Method: "none"}}})
			w.SetServer("tracker", primetest.Fields{"url": provider.Endpoint, "oauth": true})
			authPath := w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:tracker":`+provider.Grant("c")+`}`)
			files := func() string { return w.ReadFile(w.SettingsPath()) + w.ReadFile(authPath) }
			before := files()
			run := func(args ...string) primetest.Result {
				cmd := w.Program("unshare", append([]string{"-Urm", "sh", "-c", diskScript, "sh", primetest.Binary(t), "mcp"}, args...)...)
				cmd.Env = append(cmd.Env, "AGENT="+w.AgentDir, "COPY="+filepath.Join(w.Home, "copy"), "SPOIL="+spoil)
				return w.StartCommand(cmd).Wait()
			}

			run("add", "new", "--", "program").WantExit(1).WantStderr(cause)
			run("login", "tracker", "--no-browser").WantExit(1).WantStderr(cause)
			run("call", "tracker", "say", "text=still works").OK().WantStdout("still works")

			provider.ExpireAccess()
			run("call", "tracker", "echo").WantExit(7).WantStderr(cause)
			if provider.Refreshes() != 0 || files() != before {
				t.Fatalf("%d refreshes were spent, and the files are now %s", provider.Refreshes(), files())
			}
			w.Run("mcp", "call", "tracker", "echo").OK()
		})
	}
}
