package setup

import (
	"fmt"
	"slices"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// lastArgs returns the last n arguments that a server was started with.
func lastArgs(w *primetest.World, id string, n int) string {
	args := w.Report(id).Args
	return fmt.Sprintf("%q", args[len(args)-n:])
}

func TestExpandFillsArgumentsAndEnvWithNoShell(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.Stdio(testserver.Script{})
	args := []any{}
	for _, arg := range server.Command[1:] {
		args = append(args, arg)
	}
	w.SetServer("s", primetest.Fields{
		"command": server.Command[0],
		"args":    append(args, primetest.Fields{"expand": "${A}"}, "${A}", primetest.Fields{"expand": "b=${B} $${B}"}),
		"env":     primetest.Fields{"BOTH": primetest.Fields{"expand": "${A}/${B}"}},
	})
	w.Env["A"] = `x "y" $(z) ${B}`
	w.MCP("verify", "s").WantExit(primetest.ExitCredentials).WantStderr("variable B is unset")
	server.WantCount(testserver.Started, 0)

	store(w, "B", "stored").OK()
	primetest.WantEqual(t, "the arguments", lastArgs(w, "s", 3), `["x \"y\" $(z) ${B}" "${A}" "b=stored ${B}"]`)
	wantEnv(t, w, "s", map[string]string{"BOTH": w.Env["A"] + "/stored"})
	w.MCP("get", "s").OK().WantStdout("b=${B}").WantNowhere("b=stored")
	w.MCP("secret", "list").OK().WantStdout("B ", " s")

	// A new value is a new server, and an edit of something else keeps the templates.
	w.MCP("set", "s", "--keep-alive").OK()
	defer w.MCP("session", "stop")
	primetest.WantContains(t, lastArgs(w, "s", 1), "b=stored")
	store(w, "B", "changed").OK()
	primetest.WantContains(t, lastArgs(w, "s", 1), "b=changed")
}

func TestTheExpandFlagHoldsForOneCommandLine(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["A"] = "one"
	command := append(w.Stdio(testserver.Script{}).Command, "a=${A}")
	w.MCP(slices.Concat([]string{"add", "s", "--expand", "-e", "K=k-${A}", "--"}, command)...).OK().WantNowhere("does not expand")
	primetest.WantEqual(t, "the argument", lastArgs(w, "s", 1), `["a=one"]`)
	wantEnv(t, w, "s", map[string]string{"K": "k-one"})

	w.MCP(slices.Concat([]string{"set", "s", "--"}, command)...).OK()
	primetest.WantEqual(t, "the argument", lastArgs(w, "s", 1), `["a=${A}"]`)
	w.MCP("set", "s", "--expand").OK()
	primetest.WantEqual(t, "the argument", lastArgs(w, "s", 1), `["a=one"]`)
}

func TestAVariableInAURLCannotChooseTheServer(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.HTTP(testserver.Script{})
	for _, address := range []string{"${K}", "http://${K}/mcp", "http://127.0.0.1${K}", "http://127.0.0.1:${K}/mcp", "http:///${K}"} {
		w.MCP("add", "s", "--expand", "--url", address).WantExit(primetest.ExitUsage).WantStderr("after the host")
	}
	w.MCP("add", "s", "--url", server.URL+"?key=${K}").WantExit(primetest.ExitUsage).WantStderr("--expand")
	w.MCP("add", "s", "--expand", "--url", server.URL+"?key=${K}&v=1").OK()
	w.Env["K"] = "a+b&c=#@/ " + planted
	primetest.WantContains(t, w.Report("s").URL, "?key=a%2Bb%26c%3D%23%40%2F%20"+planted+"&v=1")
	w.MCP("verify", "s", "--trace").OK().WantNowhere(planted)
	primetest.WantEqual(t, "the files that hold it", len(filesHolding(t, w, planted)), 0)
}
