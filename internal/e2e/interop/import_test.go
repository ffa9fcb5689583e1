//go:build interop

package interop

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// None of these servers needs the network: the database is on loopback.
func TestSevenTypicalServersWorkAfterOneImport(t *testing.T) {
	const key, password = "hunter-api-key", "hunter-db-password"
	root := primetest.Root(t)
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(root, ".tools", "venv", "bin", "python"))
	pypi := installFromPyPI(t, python, "servers")
	node, err := exec.LookPath("node")
	primetest.Check(t, err)

	w := primetest.New(t)
	w.Env = map[string]string{"HOME": w.Home, "PATH": "/usr/bin:/bin"}
	w.WriteFile("notes.txt", "a note")
	w.StartCommand(w.Program("git", "init", "-q")).Wait().OK()
	npm := func(name string, env map[string]string, args ...string) primetest.Fields {
		return primetest.Fields{"command": node, "args": append([]string{referenceServer(t, name)}, args...), "env": env}
	}
	write := func(path string, servers map[string]primetest.Fields) {
		text, err := json.Marshal(map[string]any{"mcpServers": servers})
		primetest.Check(t, err)
		w.WriteFile(filepath.Join(w.Home, path), string(text))
	}
	write(".config/Claude/claude_desktop_config.json", map[string]primetest.Fields{
		"files":    npm("filesystem", nil, w.Dir),
		"memory":   npm("memory", map[string]string{"MEMORY_FILE_PATH": filepath.Join(w.Home, "memory.jsonl")}),
		"postgres": npm("postgres", nil, "postgresql://app:"+password+"@"+serveDatabase(t, password)+"/shop"),
		"time":     {"command": filepath.Join(pypi, "mcp-server-time"), "args": []string{"--local-timezone", "Europe/Berlin"}, "env": map[string]string{"TZ": "Europe/Berlin"}},
	})
	write(".cursor/mcp.json", map[string]primetest.Fields{
		"everything": npm("everything", map[string]string{"API_KEY": key, "LOG_LEVEL": "${LOG_LEVEL:-info}"}),
		"thinking":   npm("sequential-thinking", map[string]string{"DISABLE_THOUGHT_LOGGING": "true"}),
		"git":        {"command": filepath.Join(pypi, "mcp-server-git"), "env": map[string]string{"GIT_CEILING_DIRECTORIES": "${userHome}"}},
	})

	w.MCP("import", "--yes", "--store-secrets").OK().WantStdout("Added 7 servers", "Stored 2 secrets").WantNowhere("hunter")
	primetest.WantNone(t, w.ReadFile(w.SettingsPath()), key, "hunter")
	for _, id := range []string{"files", "memory", "postgres", "time", "everything", "thinking", "git"} {
		w.MCP("verify", id).OK().WantNowhere("hunter")
		w.WantStatus(id, "connected")
	}

	w.Env["PRIME_MCP_BIN"], w.Env["PYTHONPATH"] = primetest.Binary(t), filepath.Join(root, "sdk", "python", "src")
	w.StartCommand(w.Program(python, filepath.Join(root, "internal", "e2e", "interop", "testdata", "imported.py"), w.Dir, key)).Wait().OK().WantStdout("all called")
	primetest.WantContains(t, w.ReadFile(filepath.Join(w.Home, "memory.jsonl")), "birch")
}

// installFromPyPI installs testdata/NAME-requirements.txt, and returns the directory of its programs.
// Each list gets a virtual environment of its own, as it may need another version of the SDK.
func installFromPyPI(t *testing.T, python, name string) string {
	t.Helper()
	venv := filepath.Join(primetest.Root(t), ".tools", "pypi-"+name)
	bin := filepath.Join(venv, "bin")
	run := func(program string, args ...string) {
		if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	if _, err := os.Stat(filepath.Join(bin, "pip")); err != nil {
		run(python, "-m", "venv", venv)
	}
	run(filepath.Join(bin, "pip"), "install", "--quiet", "--disable-pip-version-check", "-r", filepath.Join("testdata", name+"-requirements.txt"))
	return bin
}

// serveDatabase speaks just enough of PostgreSQL's protocol to check a password,
// and answers every query with one row. It returns its address.
func serveDatabase(t *testing.T, password string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	primetest.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go answerQueries(conn, password)
		}
	}()
	return listener.Addr().String()
}

func answerQueries(conn net.Conn, password string) {
	defer conn.Close()
	send := func(kind byte, body string) {
		_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4)), body...))
	}
	// Every message but the first has one byte for its kind before its length.
	receive := func(kindBytes int) string {
		head := make([]byte, kindBytes+4)
		if _, err := io.ReadFull(conn, head); err != nil {
			return ""
		}
		body := make([]byte, binary.BigEndian.Uint32(head[kindBytes:])-4)
		_, _ = io.ReadFull(conn, body)
		return string(body)
	}
	receive(0)
	send('R', "\x00\x00\x00\x03") // Ask for the password in clear.
	if receive(1) != password+"\x00" {
		return
	}
	send('R', "\x00\x00\x00\x00")
	for send('Z', "I"); receive(1) != ""; send('Z', "I") {
		send('T', "\x00\x01status\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x19\xff\xff\xff\xff\xff\xff\x00\x00") // One column of text.
		send('D', "\x00\x01\x00\x00\x00\x09signed in")
		send('C', "SELECT 1\x00")
	}
}

func TestAFullDiskLosesNoSecret(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.RunInput("hunter-old", "mcp", "secret", "set", "KEY").OK()
	store := filepath.Join(w.AgentDir, "mcp-host", "secrets.json")
	before := w.ReadFile(store)

	cmd := w.Program("unshare", "-Urm", "sh", "-c", diskScript, "sh", primetest.Binary(t), "mcp", "secret", "set", "KEY")
	cmd.Env = append(cmd.Env, "AGENT="+w.AgentDir, "COPY="+filepath.Join(w.Home, "copy"), `SPOIL=cat /dev/zero >"$AGENT/filler" 2>/dev/null || true`)
	cmd.Stdin = strings.NewReader("hunter-new")
	w.StartCommand(cmd).Wait().WantExit(1).WantStderr("no space left on device").WantNowhere("hunter")
	primetest.WantEqual(t, "the store", w.ReadFile(store), before)
}
