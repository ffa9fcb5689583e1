package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// benchKeepAlive calls a real Node server, whose start is most of a command's time.
func (w *world) benchKeepAlive() {
	everything := filepath.Join(w.root, "internal/e2e/interop/node_modules/.bin/mcp-server-everything")
	agentDir := w.agent("keep-alive", object{
		"kept":  object{"command": everything, "cwd": w.home, "keepAlive": true},
		"plain": object{"command": everything},
	}, nil)
	defer w.run(agentDir, w.prime, "mcp", "session", "stop")
	call := func(connection string) func() float64 {
		return func() float64 {
			out, elapsed := w.run(agentDir, w.prime, "mcp", "call", connection, "echo", "message=hello")
			if !strings.Contains(out, "Echo: hello") {
				check(fmt.Errorf("%s printed %q", connection, out))
			}
			return elapsed
		}
	}
	m := interleave(w.rounds, call("kept"), call("plain"))
	report("Call to server-everything with keepAlive", ms(m[0], ""), ms(m[1], "without"), 0.033)
}
