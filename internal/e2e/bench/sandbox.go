package main

import "path/filepath"

func (w *world) benchSandbox() {
	server := filepath.Join(w.root, "internal/e2e/interop/node_modules/.bin/mcp-server-everything")
	dir := w.agent("sandbox", object{
		"free": object{"command": server},
		"held": object{"command": server, "sandbox": object{"network": false}},
	}, nil)
	call := func(connection string) func() float64 {
		return func() float64 {
			_, elapsed := w.run(dir, w.prime, "mcp", "call", connection, "echo", "message=hello")
			return elapsed
		}
	}
	m := interleave(2*w.rounds, call("held"), call("free"))
	report("First call of a Node server in the sandbox", ms(m[0], ""), ms(m[1], "no sandbox"), 1.1)
}
