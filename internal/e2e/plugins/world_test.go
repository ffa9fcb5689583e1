package plugins

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const apiKey = "key-0f9e8d7c6b5a"

type world struct {
	*primetest.World
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Parallel()
	w := world{primetest.New(t), t}
	w.Env["ACME_KEY"] = apiKey
	return w
}

// fixture returns a program that is the fixture's plugin of that sort, under name.
func (w world) fixture(sort, name string) string {
	w.t.Helper()
	return w.WriteScript(name, fmt.Sprintf(`exec '%s' %s %s "$@"`, primetest.Build(w.t, "./internal/e2e/plugins/fixture"), sort, name))
}

func (w world) install(sort, name string) {
	w.t.Helper()
	w.MCP("plugin", "install", w.fixture(sort, name)).OK()
}

func (w world) setFault(plugin, fault string) {
	w.t.Helper()
	w.WriteFile(filepath.Join(w.Home, plugin+".fault"), fault)
}

// recorded returns the lines that a fixture has noted in a file.
func (w world) recorded(file string) []string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.Home, file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	primetest.Check(w.t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// keyedServer starts an HTTP server that wants the API key.
func (w world) keyedServer() *primetest.Server {
	return w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"X-Api-Key": apiKey}}})
}

// addKeyed saves a keyed server that uses the installed auth plugin acme.
func (w world) addKeyed(name string, flags ...string) *primetest.Server {
	w.t.Helper()
	server := w.keyedServer()
	w.MCP(append([]string{"add", name, "--url", server.URL, "--auth", "acme", "--auth-option", "key=ACME_KEY"}, flags...)...).OK()
	return server
}

// tcpServer starts a server that takes one message a line.
func (w world) tcpServer() (url string, journal testserver.Journal) {
	w.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	primetest.Check(w.t, err)
	journal = testserver.Journal(w.WriteFile("tcp.journal", ""))
	server := testserver.New(testserver.Script{Journal: journal})
	w.t.Cleanup(func() {
		listener.Close()
		server.Close()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go server.ServeStream(conn, conn)
		}
	}()
	return "tcp://" + listener.Addr().String(), journal
}
