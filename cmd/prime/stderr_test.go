package main

import (
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAServersStderrShowsWhileWeWaitForIt(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"alone", "in a session"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			const program = `echo "Sign in at https://login.example/42" >&2; until [ -e signed-in ]; do sleep 0.05; done; exec "$0"`
			w.SetServer("db", primetest.Fields{"command": "sh", "args": []string{"-c", program, primetest.ServerBinary(t)}})
			if mode != "alone" {
				w.StartSession()
			}

			term := w.Terminal("mcp", "call", "db", "say", "text=welcome").Expect("db │ Sign in at https://login.example/42")
			w.WriteFile("signed-in", "")
			term.WantExit(0).Expect("welcome")
		})
	}
}

func TestTraceWorksThroughASession(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{})
	w.StartSession()

	w.MCP("call", "db", "say", "text=first").OK().WantNowhere("db →")
	w.MCP("call", "db", "say", "text=second", "--trace").OK().WantStderr(`db → `, `"tools/call"`, `db ← `, "second").WantNowhere("first")
	server.WantCount(testserver.Started, 1)
}
