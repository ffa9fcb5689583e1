package guards

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// A caller makes a call through one front end, and returns whether it succeeded, and all that it was told.
type caller func(connection, tool string) (ok bool, said string)

type frontEnd struct {
	name string
	// client is the name that the log has for it.
	client string
	open   func(*testing.T, *primetest.World) caller
}

var frontEnds = []frontEnd{
	{"shell", "shell", shell},
	{"session", "shell", func(t *testing.T, w *primetest.World) caller {
		w.StartSession()
		return shell(t, w)
	}},
	{"python", "python", python},
	{"serve", "agent", func(t *testing.T, w *primetest.World) caller { return byName(overStdio(t, w)) }},
	{"serve over HTTP", "agent", func(t *testing.T, w *primetest.World) caller { return byName(overHTTP(t, w)) }},
	{"serve --search", "agent", func(t *testing.T, w *primetest.World) caller {
		session := overStdio(t, w, "--search")
		return func(connection, tool string) (bool, string) {
			return callTool(session, "call_tool", map[string]any{"connection": connection, "tool": tool, "arguments": map[string]string{"text": "x"}})
		}
	}},
}

func shell(_ *testing.T, w *primetest.World) caller {
	return func(connection, tool string) (bool, string) {
		result := w.MCP("call", connection, tool, "text=x")
		return result.Exit == 0, result.Stderr
	}
}

const kernel = `
import asyncio, json, sys
from prime_bridge import mcp

async def main():
    for line in sys.stdin:
        try:
            await mcp.call_tool(*json.loads(line), {"text": "x"})
            print(json.dumps(""), flush=True)
        except (PermissionError, KeyError) as error:
            print(json.dumps(str(error)), flush=True)

asyncio.run(main())
`

func python(t *testing.T, w *primetest.World) caller {
	cmd := w.Program(cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), "python3"), "-B", "-c", kernel)
	cmd.Env = append(cmd.Env, "PRIME_MCP_BIN="+primetest.Binary(t), "PYTHONPATH="+filepath.Join(primetest.Root(t), "sdk", "python", "src"))
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	primetest.Check(t, errors.Join(inErr, outErr))
	process := w.StartCommand(cmd)
	t.Cleanup(func() {
		in.Close()
		process.Wait()
	})
	replies := json.NewDecoder(out)
	return func(connection, tool string) (_ bool, said string) {
		if err := errors.Join(json.NewEncoder(in).Encode([]string{connection, tool}), replies.Decode(&said)); err != nil {
			t.Fatalf("%v\n%s", err, process.Stderr())
		}
		return said == "", said
	}
}

func connect(t *testing.T, transport mcp.Transport, options *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, options).Connect(t.Context(), transport, nil)
	primetest.Check(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

func overStdio(t *testing.T, w *primetest.World, flags ...string) *mcp.ClientSession {
	return connect(t, &mcp.CommandTransport{Command: w.Command(append([]string{"mcp", "serve"}, flags...)...)}, nil)
}

type withToken struct{}

func (withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer open-sesame")
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(t *testing.T, w *primetest.World) *mcp.ClientSession {
	w.Env["SERVE_TOKEN"] = "open-sesame"
	process := w.Start("mcp", "serve", "--listen", "127.0.0.1:0", "--token-env-var", "SERVE_TOKEN")
	address := regexp.MustCompile(`http://\S+/mcp`)
	primetest.Eventually(t, "serve to listen", func() bool { return address.MatchString(process.Stderr()) })
	return connect(t, &mcp.StreamableClientTransport{Endpoint: address.FindString(process.Stderr()), HTTPClient: &http.Client{Transport: withToken{}}}, nil)
}

func byName(session *mcp.ClientSession) caller {
	return func(connection, tool string) (bool, string) {
		return callTool(session, connection+"__"+tool, map[string]any{"text": "x"})
	}
}

func callTool(session *mcp.ClientSession, name string, arguments map[string]any) (ok bool, said string) {
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return false, err.Error()
	}
	for _, block := range result.Content {
		if text, isText := block.(*mcp.TextContent); isText {
			said += text.Text + "\n"
		}
	}
	return !result.IsError, said
}
