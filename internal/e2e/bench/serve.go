package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// benchServe compares "prime mcp serve" with "mcporter serve", whose daemon is already running.
func (w *world) benchServe() {
	one := w.agent("serve", nil, nil)
	w.run(one, w.prime, "mcp", "tools", "stdio")
	many, manyIDs := w.fiftyConnections()

	mcporter := filepath.Join(w.root, "internal/e2e/interop/node_modules/.bin/mcporter")
	config := w.write("mcporter-serve.json", object{"imports": []string{}, "mcpServers": object{
		"stdio": object{"command": w.server, "lifecycle": "keep-alive"},
	}})
	w.run("", mcporter, "--config", config, "daemon", "start")
	defer w.run("", mcporter, "--config", config, "daemon", "stop")

	ours := func() *gateway { return w.startGateway(one, w.prime, "mcp", "serve", "stdio") }
	large := func() *gateway { return w.startGateway(many, w.prime, append([]string{"mcp", "serve"}, manyIDs...)...) }
	theirs := func() *gateway { return w.startGateway("", mcporter, "--config", config, "serve", "--stdio") }

	m := interleave(w.rounds, firstList(ours, 2), firstList(large, 1000), firstList(theirs, 2))
	report("serve: start to first list", ms(m[0], ""), ms(m[2], "mcporter serve"), 0.05)
	report("serve: the same with 50 connections and 1,000 tools", ms(m[1], ""), ms(m[2], "mcporter serve with one"), 0.15)

	a, b := ours(), theirs()
	defer a.stop()
	defer b.stop()
	m = interleave(100*w.rounds, a.echo, b.echo)
	report("serve: a call", ms(m[0], ""), ms(m[1], "mcporter serve"), 0.6)
	report("serve: resident memory after those calls",
		mib(w.residentMiB(w.prime), "with its plugin"), mib(w.residentMiB("mcporter"), "mcporter serve with its daemon"), 0.25)
	w.benchRelay(a, one)
}

// fiftyConnections makes an agent directory with stored listings of 20 tools each.
// A tool takes about 900 bytes.
func (w *world) fiftyConnections() (agentDir string, ids []string) {
	script := testserver.Script{NoStockTools: true}
	for i := range 20 {
		var properties []string
		for j := range 6 {
			properties = append(properties, fmt.Sprintf(`"field_%d":{"type":"string","description":%q}`, j, strings.Repeat("A few words. ", 4)))
		}
		script.Tools = append(script.Tools, fmt.Sprintf(
			`{"name":"update_record_%d","description":%q,"inputSchema":{"type":"object","properties":{%s},"required":["field_0"]},"annotations":{"readOnlyHint":false}}`,
			i, strings.Repeat("Updates a record. ", 10), strings.Join(properties, ",")))
	}
	servers := object{}
	for i := range 50 {
		ids = append(ids, fmt.Sprint("service", i))
		servers[ids[i]] = object{"command": w.testServer, "args": []string{"-script", "@" + w.write("twenty-tools.json", script)}}
	}
	agentDir = w.agent("serve-many", servers, nil)
	for _, id := range ids {
		w.run(agentDir, w.prime, "mcp", "tools", id)
	}
	return agentDir, ids
}

func firstList(start func() *gateway, tools int) func() float64 {
	return func() float64 {
		began := time.Now()
		g := start()
		defer g.stop()
		list := g.request("tools/list", "{}")
		elapsed := time.Since(began)
		if n := bytes.Count(list, []byte(`"inputSchema"`)); n != tools {
			check(fmt.Errorf("%v listed %d tools, not %d", g.cmd, n, tools))
		}
		return milliseconds(elapsed)
	}
}

// A gateway is a running MCP server on stdio, past its handshake.
type gateway struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
	// prefix is what the gateway puts before the name of a tool.
	prefix string
}

func (w *world) startGateway(agentDir, program string, args ...string) *gateway {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = w.home, os.Stderr
	cmd.Env = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "PRIME_AGENT_CODING_AGENT_DIR=" + agentDir}
	in, err := cmd.StdinPipe()
	check(err)
	out, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())

	g := &gateway{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 64<<10), prefix: "stdio__"}
	g.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	_, err = io.WriteString(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	check(err)
	return g
}

func (g *gateway) request(method, params string) []byte {
	g.lastID++
	_, err := fmt.Fprintf(g.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", g.lastID, method, params)
	check(err)
	reply, err := g.out.ReadBytes('\n')
	check(err)
	return reply
}

func (g *gateway) echo() float64 {
	began := time.Now()
	reply := g.request("tools/call", `{"name":"`+g.prefix+`echo","arguments":{"message":"hello"}}`)
	elapsed := time.Since(began)
	if !bytes.Contains(reply, []byte(`"text":"hello"`)) {
		check(fmt.Errorf("%v replied %s", g.cmd, reply))
	}
	return milliseconds(elapsed)
}

func (g *gateway) stop() {
	_ = g.in.Close()
	_ = g.cmd.Wait()
}

// residentMiB adds up the processes in this world whose command line has program.
// It takes their proportional set size, so a page that two of them share counts once.
func (w *world) residentMiB(program string) (total float64) {
	for _, process := range w.processes() {
		command, _ := os.ReadFile(process + "/cmdline")
		executable, _ := os.Readlink(process + "/exe")
		if !strings.Contains(executable+string(command), program) {
			continue
		}
		rollup, _ := os.ReadFile(process + "/smaps_rollup")
		_, rest, _ := strings.Cut(string(rollup), "\nPss:")
		var kib float64
		_, _ = fmt.Sscan(rest, &kib)
		total += kib / 1024
	}
	return total
}
