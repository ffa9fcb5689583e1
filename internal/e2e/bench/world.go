package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type object = map[string]any

// A world is a scratch home, the programs to compare, and an HTTP server.
type world struct {
	rounds                             int
	prime, minimal, server, testServer string
	python, root                       string
	home, url                          string
	httpServer                         *exec.Cmd
	stopServer                         io.Closer
}

func newWorld(rounds int) *world {
	w := &world{rounds: rounds, prime: fromMake("PRIME_TEST_BIN"), testServer: fromMake("PRIME_TEST_SERVER"), python: fromMake("PRIME_TEST_PYTHON")}
	tools := filepath.Dir(w.testServer)
	w.minimal, w.server = filepath.Join(tools, "minimal"), filepath.Join(tools, "server")
	var err error
	w.root, err = os.Getwd()
	check(err)
	w.home, err = os.MkdirTemp("", "prime-bench")
	check(err)

	w.httpServer = exec.Command(w.server, "-http")
	w.stopServer, err = w.httpServer.StdinPipe()
	check(err)
	out, err := w.httpServer.StdoutPipe()
	check(err)
	check(w.httpServer.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	check(err)
	w.url = strings.TrimSpace(line)
	return w
}

func (w *world) close() {
	_ = w.stopServer.Close()
	_ = w.httpServer.Wait()
	_ = os.RemoveAll(w.home)
}

// agent makes an agent directory with the servers stdio and http, and more settings.
func (w *world) agent(name string, servers, settings object) string {
	all := object{"stdio": object{"command": w.server}, "http": object{"url": w.url}}
	for id, server := range servers {
		all[id] = server
	}
	if settings == nil {
		settings = object{}
	}
	settings["mcpServers"] = all
	return filepath.Dir(w.write(filepath.Join(name, "settings.json"), settings))
}

func (w *world) write(name string, value any) string {
	path := filepath.Join(w.home, name)
	data, err := json.Marshal(value)
	check(err)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, data, 0o600))
	return path
}

// run returns what a program prints, and how many milliseconds it takes.
func (w *world) run(agentDir, program string, args ...string) (string, float64) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.home, &stdout, &stderr
	cmd.Env = []string{
		"HOME=" + w.home,
		"PATH=" + os.Getenv("PATH"),
		"PRIME_AGENT_CODING_AGENT_DIR=" + agentDir,
		"PRIME_MCP_BIN=" + w.prime,
		"PYTHONPATH=" + filepath.Join(w.root, "sdk/python/src"),
	}
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if err != nil {
		check(fmt.Errorf("%v: %w\n%s", cmd, err, &stderr))
	}
	return stdout.String(), milliseconds(elapsed)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
