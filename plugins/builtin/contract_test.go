package builtin_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/plugins/builtin"
	"github.com/prime-mcp/prime/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, builtin.Plugins()...) }

func TestEveryBuiltInKeepsTheContract(t *testing.T) {
	server := primetest.New(t).HTTP(testserver.Script{})
	options := map[string]string{
		"stdio":           fmt.Sprintf(`{"command": %q}`, primetest.ServerBinary(t)),
		"streamable-http": fmt.Sprintf(`{"url": %q}`, server.URL),
		"sse":             fmt.Sprintf(`{"url": %q}`, server.SSEURL),
		"oauth":           `{}`,
		"bearer-env":      `{"variable": "TEST_TOKEN"}`,
		"headers":         `{"fromEnv": {"X-Api-Key": "TEST_TOKEN"}}`,
	}
	for _, p := range builtin.Plugins() {
		name := p.Info().Name
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if options[name] == "" {
				t.Fatal("give it options here, so that its round trip is checked")
			}
			plugintest.Run(t, p, &plugintest.Config{
				Options:  []byte(options[name]),
				Environ:  append(os.Environ(), "TEST_TOKEN=not-a-real-token"),
				Patience: primetest.Patience,
			})
		})
	}
}
