package plugins

import (
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestPluginsLogIsNamedAndRedacted(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	w.addKeyed("api")
	w.MCP("call", "api", "echo").OK().WantNowhere("resolving", "stray")
	w.MCP("call", "api", "echo", "--log-level", "info").OK().
		WantStderr("[INFO]", "api.acme: resolving", "[REDACTED]").WantNowhere(apiKey, "stray")
	w.MCP("call", "api", "echo", "--log-level", "debug").OK().WantStderr(`api.acme: output: line="a stray print"`)
}

func TestPluginUnderADebuggerServesOneCommandAfterAnother(t *testing.T) {
	t.Parallel()
	for _, sort := range []string{"key", "tcp"} {
		t.Run(sort, func(t *testing.T) {
			w := newWorld(t)
			if w.install(sort, "acme"); sort == "key" {
				w.addKeyed("api")
			} else {
				url, _ := w.tcpServer()
				w.MCP("add", "api", "--transport", "acme", "--option", "url="+url).OK()
			}
			plugin := w.StartCommand(w.Program("./acme", "--debug"))
			primetest.Eventually(t, "the variable", func() bool { return strings.HasSuffix(plugin.Stdout(), "\n") })
			variable, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(plugin.Stdout()), "export "), "=")
			w.Env[variable] = value

			starts := len(w.recorded("acme.starts"))
			w.MCP("call", "api", "echo").OK()
			w.MCP("call", "api", "echo").OK()
			if len(w.recorded("acme.starts")) != starts {
				t.Error("the host started a copy of its own")
			}

			plugin.Signal(syscall.SIGINT)
			plugin.Wait().OK()
			w.MCP("call", "api", "echo").WantExit(7).WantStderr("acme", variable)
			w.MCP("plugin", "install", "./acme").OK()
		})
	}
}

func TestPluginRunByHandSaysWhatItIs(t *testing.T) {
	w := newWorld(t)
	w.StartCommand(w.Program(w.fixture("key", "acme"))).Wait().WantExit(1).WantStderr(`auth plugin "acme"`, "prime mcp plugin install")
}
