package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// echoing times a command that must print the echoed word.
func (w *world) echoing(agentDir, program string, args ...string) func() float64 {
	return func() float64 {
		out, elapsed := w.run(agentDir, program, args...)
		if strings.TrimSpace(out) != "hello" {
			check(fmt.Errorf("%s %v printed %q", program, args, out))
		}
		return elapsed
	}
}

func (w *world) primeCall(agentDir, connection string) func() float64 {
	return w.echoing(agentDir, w.prime, "mcp", "call", connection, "echo", "message=hello")
}

func (w *world) benchCLI() {
	cold, warm := w.agent("cold", nil, nil), w.agent("warm", nil, nil)
	w.run(warm, w.prime, "mcp", "session", "start")
	defer w.run(warm, w.prime, "mcp", "session", "stop")
	mcporter := filepath.Join(w.root, "internal/e2e/interop/node_modules/.bin/mcporter")
	config := w.write("mcporter.json", object{"imports": []string{}, "mcpServers": object{
		"stdio": object{"command": w.server},
		"http":  object{"baseUrl": w.url},
	}})

	onlyStart := func() float64 {
		_, elapsed := w.run(cold, w.prime, "--version")
		return elapsed
	}

	for _, wire := range [][2]string{{"stdio", w.server}, {"http", w.url}} {
		name, target := wire[0], wire[1]
		m := interleave(10*w.rounds, w.primeCall(cold, name), w.primeCall(warm, name), w.echoing("", w.minimal, target), onlyStart)
		report("One-shot call, "+name, ms(m[0], ""), ms(m[2], "minimal client"), 2.5)
		// Over HTTP the minimal client starts no process, and prime's own start is most of its time.
		if name == "stdio" {
			report("Call through a session, "+name, ms(m[1], ""), ms(m[2], "minimal client"), 0.7)
			reportFloor("Floor: prime --version", ms(m[3], ""), ms(m[2], "minimal client"))
		}
		m = interleave(w.rounds, w.primeCall(cold, name), w.echoing("", mcporter, "--config", config, "call", name+".echo", "message=hello"))
		report("One-shot call, "+name, ms(m[0], ""), ms(m[1], "mcporter"), 0.1)
	}

	signedIn := w.agent("signed-in", object{"http": object{"url": w.url, "oauth": true}}, nil)
	w.write("signed-in/auth.json", object{"mcp:http": object{
		"type": "oauth", "access": "a-valid-token", "refresh": "unused", "expires": time.Now().Add(24 * time.Hour).UnixMilli(),
		"endpoint": w.url, "tokenEndpoint": w.url, "clientId": "bench",
	}})
	m := interleave(10*w.rounds, w.primeCall(signedIn, "http"), w.primeCall(cold, "http"))
	report("One-shot call with a stored token", ms(m[0], ""), ms(m[1], "anonymous"), 1.3)

	stocked := w.agent("stocked", nil, object{"mcpCatalogSources": []string{w.largeCatalog()}})
	m = interleave(10*w.rounds, w.primeCall(stocked, "stdio"), w.primeCall(cold, "stdio"))
	report("One-shot call with ten times the catalog", ms(m[0], ""), ms(m[1], "the usual catalog"), 1.05)
}
