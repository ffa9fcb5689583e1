package secretstore

import (
	"os"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestCommandEndsAtItsLimitWithItsChildren(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	stored := Secret{Command: []string{"sh", "-c", "sleep 600 & wait"}}
	_, err := stored.Reveal(t.Context(), "KEY", append(w.Environ(), "PATH="+os.Getenv("PATH")))
	if err == nil {
		t.Fatal("the command gave a value")
	}
	primetest.WantContains(t, err.Error(), "KEY", "the limit of 30s")
	w.WantNoProcesses()
}
