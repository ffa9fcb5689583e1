package windows

import (
	"log"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/sdk"
)

// TestMain also plays a browser, and a third party's plugin.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && strings.HasPrefix(os.Args[1], "http://127.0.0.1:") {
		page, err := http.Get(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		page.Body.Close()
		return
	}
	if os.Getenv("PRIME_PLUGIN_COOKIE") != "" {
		sdk.Serve(badge{})
	}
	m.Run()
}

func testBinary(t *testing.T) string {
	path, err := os.Executable()
	primetest.Check(t, err)
	return path
}
