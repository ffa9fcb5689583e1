//go:build interop

package interop

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const endlessListing = "prime checks a call against the whole list of tools, which this server never finishes. " +
	"The official clients call without listing, as prime does with --unlisted."

// deliberateExceptions are the quirks with which prime refuses a call that an
// official client completes, each with its reason.
var deliberateExceptions = map[string]string{
	"cursor repeats/stdio":    endlessListing,
	"cursors cycle/stdio":     endlessListing,
	"cursors never end/stdio": endlessListing,
}

// A quirkyServer is what a client needs to reach one quirk over one transport.
type quirkyServer struct {
	Transport string   `json:"transport"`
	URL       string   `json:"url,omitempty"`
	Command   []string `json:"command,omitempty"`
	Then      string   `json:"then"`
	// Seconds is how long an official client gets. Many quirks make one wait for ever.
	Seconds float64 `json:"seconds"`
}

func TestWhateverAnOfficialClientCallsSoDoesPrime(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	servers := startQuirkyServers(w)
	completedBy := runOfficialClients(t, w, servers)

	completed := 0
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		entry := primetest.Fields{"type": server.Transport, "url": server.URL}
		if server.Transport == testserver.OverStdio {
			entry = primetest.Fields{"command": server.Command[0], "args": server.Command[1:]}
		}
		w.SetServer("quirky", entry)
		result := w.MCP("call", "quirky", "write", "then="+server.Then)
		works := result.Exit == 0 && result.Stdout == "written\n"
		_, excepted := deliberateExceptions[name]
		switch {
		case works && excepted:
			t.Errorf("%s works, so it is no exception", name)
		case works:
			completed++
		case excepted:
			w.MCP("call", "quirky", "write", "--unlisted").OK().WantStdout("written")
		case len(completedBy[name]) > 0:
			t.Errorf("%s works in %v, but not in prime:\n%s", name, completedBy[name], result)
		}
	}
	t.Logf("prime completes %d of %d", completed, len(servers))
}

// startQuirkyServers returns a server for each quirk and transport, by both names.
func startQuirkyServers(w *primetest.World) map[string]quirkyServer {
	servers := map[string]quirkyServer{}
	for _, quirk := range testserver.Quirks() {
		quirk.Script.Journal = os.DevNull
		for _, transport := range quirk.Transports {
			server := quirkyServer{Transport: transport, Then: quirk.Then, Seconds: 8}
			if quirk.Name == "none" {
				server.Seconds = primetest.Patience.Seconds()
			}
			switch transport {
			case testserver.OverStdio:
				server.Command = w.Stdio(quirk.Script).Command
			case testserver.OverHTTP:
				server.URL = w.HTTP(quirk.Script).URL
			case testserver.OverSSE:
				server.URL = w.HTTP(quirk.Script).SSEURL
			}
			servers[quirk.Name+"/"+transport] = server
		}
	}
	return servers
}

// runOfficialClients returns, for each server, the clients that completed a call to it.
func runOfficialClients(t *testing.T, w *primetest.World, servers map[string]quirkyServer) map[string][]string {
	root := primetest.Root(t)
	testdata := filepath.Join(root, "internal", "e2e", "interop", "testdata")
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(root, ".tools", "venv", "bin", "python"))
	clients := map[string][]string{
		"TypeScript 1": {"node", filepath.Join(testdata, "quirks_client.mjs"), "1"},
		"TypeScript 2": {"node", filepath.Join(testdata, "quirks_client.mjs"), "2"},
		"Python":       {python, filepath.Join(testdata, "quirks_client.py")},
	}
	list, err := json.Marshal(servers)
	primetest.Check(t, err)
	file := w.WriteFile("servers.json", string(list))

	completedBy := map[string][]string{}
	for client, command := range clients {
		// A client waits out a timeout for many quirks, which takes longer than Wait allows.
		cmd := w.Program(command[0], append(command[1:], file)...)
		cmd.Stderr = t.Output()
		output, err := cmd.Output()
		primetest.Check(t, err)
		var outcomes map[string]bool
		primetest.Decode(t, output, &outcomes)
		maps.DeleteFunc(outcomes, func(_ string, completed bool) bool { return !completed })
		for name := range outcomes {
			completedBy[name] = append(completedBy[name], client)
		}
		// If a client fails with a tidy server, its other failures prove nothing.
		for _, name := range []string{"none/stdio", "none/http", "none/sse"} {
			primetest.WantEqual(t, client+" completes "+name, outcomes[name], true)
		}
		t.Logf("%s completes %d of %d", client, len(outcomes), len(servers))
	}
	return completedBy
}
