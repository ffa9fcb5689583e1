//go:build interop

package interop

import (
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// The server applies its roots in the background, so a hasty client wins only now and then.
func TestFilesystemServerHasItsRootsBeforeTheFirstCall(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	notes := w.WriteFile("notes.txt", "inside a root")
	w.SetServer("files", primetest.Fields{"command": referenceServer(t, "filesystem"), "roots": []string{w.Dir}})
	for range 5 {
		w.MCP("call", "files", "read_text_file", "path="+notes).OK().WantStdout("inside a root")
	}
}
