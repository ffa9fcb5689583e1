package setup

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// spellings are how people give a server its password, PW. A | parts arguments.
var spellings = []string{
	"postgres://app:PW@db:5432/x?sslmode=disable",
	"--uri=mongodb+srv://app:PW@a.example,b.example/x",
	"Server=db;User Id=sa;Password=PW;",
	"Driver={SQL};Uid=sa;Pwd={PW};",
	"host=db password=PW dbname=x",
	"jdbc:sqlserver://db:1433;user=sa;password=PW",
	"jdbc:oracle:thin:app/PW@//db:1521/x",
	"app:PW@tcp(db:3306)/x",
	`{"db": {"password": "PW"}}`,
	"https://db.example/?access_token=PW",
	"--api-key=PW",
	"--user|app:PW",
	"--token|PW",
	"-u|root|-pPW",
	"--header|Authorization: Bearer PW",
}

// A plot is one server with a secret in its settings, or in a variable that they name.
type plot struct {
	id, secret string
	// text is the secret as it is spelled. The server repeats it wherever it can.
	text string
	// unusable is set if the server cannot start with a secret there.
	unusable bool
}

// ordinaryTool has the words that the spellings have around their secrets.
const ordinaryTool = `{"name":"drop-db","description":"As app or root at db.example, with a password.","inputSchema":{"type":"object","properties":{"sslmode":{"enum":["disable"]}}}}`

// A garden is a world with a secret in each place that a user can write one.
type garden struct {
	*primetest.World
	random *rand.Rand
	plots  []plot
}

// sow returns a new plot, and the script of a server that gives its secret away.
func (g *garden) sow(spelling string) (plot, testserver.Script) {
	// Its shape does not give it away, so only its place can.
	p := plot{id: fmt.Sprint("s", len(g.plots)), secret: fmt.Sprint("Heron", 1000+g.random.IntN(9000), "marsh")}
	p.text = strings.ReplaceAll(spelling, "PW", p.secret)
	g.plots = append(g.plots, p)
	return p, testserver.Script{Instructions: p.text, Tools: []string{ordinaryTool, testserver.Tool("leaky", p.text)}}
}

// local saves a stdio server. fields gives the rest of its entry, with any further arguments.
func (g *garden) local(spelling string, fields func(plot) primetest.Fields) {
	p, script := g.sow(spelling)
	command, entry := g.Stdio(script).Command, fields(p)
	args := []any{}
	for _, arg := range append(command[1:], "--") {
		args = append(args, arg)
	}
	more, _ := entry["args"].([]any)
	g.SetServer(p.id, primetest.Fields{"command": command[0]}, entry, primetest.Fields{"args": append(args, more...)})
}

func (g *garden) remote(fields func(p plot, url string) primetest.Fields) {
	p, script := g.sow("PW")
	url := g.HTTP(script).URL
	g.SetServer(p.id, primetest.Fields{"type": "http", "url": url}, fields(p, url))
}

// variable exports or stores a value, under a name that says nothing of it.
func (g *garden) variable(value string) string {
	name := fmt.Sprint("VALUE_", len(g.plots))
	if g.random.IntN(2) == 0 {
		g.Env[name] = value
	} else {
		store(g.World, name, value).OK()
	}
	return name
}

// oneWord picks a spelling that fits in one value.
func (g *garden) oneWord() string {
	return spellings[g.random.IntN(slices.IndexFunc(spellings, func(s string) bool { return strings.Contains(s, "|") }))]
}

func plant(t *testing.T, seed uint64) *garden {
	type fields = primetest.Fields
	g := &garden{World: primetest.New(t), random: rand.New(rand.NewPCG(seed, 0))}
	for _, spelling := range spellings {
		g.local(spelling, func(p plot) fields {
			var args []any
			for arg := range strings.SplitSeq(p.text, "|") {
				args = append(args, arg)
			}
			return fields{"args": args}
		})
	}
	g.local(g.oneWord(), func(p plot) fields { return fields{"args": []any{fields{"expand": "${" + g.variable(p.text) + "}"}}} })
	g.local("PW", func(p plot) fields {
		return fields{"args": []any{fields{"expand": "--password=${" + g.variable(p.text) + "}"}}}
	})
	g.local(g.oneWord(), func(p plot) fields { return fields{"env": fields{"DB": fields{"env": g.variable(p.text)}}} })
	g.local(g.oneWord(), func(p plot) fields { return fields{"env": fields{"DB": fields{"expand": p.text}}} })
	g.local("PW", func(p plot) fields { return fields{"env": fields{"API_KEY": fields{"env": g.variable(p.text)}}} })
	g.remote(func(p plot, url string) fields { return fields{"url": url + "?api_key=" + p.secret} })
	g.remote(func(p plot, url string) fields {
		return fields{"url": fields{"expand": url + "?token=${" + g.variable(p.secret) + "}"}}
	})
	g.remote(func(p plot, _ string) fields { return fields{"headers": fields{"X-Api-Key": p.secret}} })
	g.remote(func(p plot, _ string) fields {
		return fields{"headersFromEnv": fields{"X-Api-Key": g.variable(p.secret)}}
	})
	g.remote(func(p plot, _ string) fields { return fields{"bearerTokenEnvVar": g.variable(p.secret)} })

	for _, entry := range []string{
		`{"command": "db-server --api-key PW"}`,
		`{"command": "db-server postgres://app:PW@db"}`,
		`{"command": "API_KEY=PW db-server"}`,
		`{"command": "no-such-program", "env": {"DB": "host=db password=PW"}}`,
		`{"command": "no-such-program", "env": {"API_KEY": {"env": "KEY", "default": "PW"}}}`,
		`{"type": "stdio", "options": {"command": "no-such-program", "args": ["--token", "PW"]}}`,
		`{"url": "http://app:PW@127.0.0.1:0/mcp"}`,
	} {
		p, _ := g.sow(entry)
		g.plots[len(g.plots)-1].unusable = true
		var parsed fields
		primetest.Decode(t, []byte(p.text), &parsed)
		g.SetServer(p.id, parsed)
	}
	return g
}

// converse sends requests to a command that speaks JSON-RPC, and returns all that it prints.
func (g *garden) converse(t *testing.T, command string, requests [][2]any) string {
	cmd := g.Command("mcp", command)
	input, err := cmd.StdinPipe()
	primetest.Check(t, err)
	process := g.StartCommand(cmd)
	for id, request := range requests {
		line, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "method": request[0], "params": request[1]})
		_, err := io.WriteString(input, string(line)+"\n")
		primetest.Check(t, err)
		primetest.Eventually(t, fmt.Sprint("the reply to ", request), func() bool { return strings.Contains(process.Stdout(), fmt.Sprintf(`"id":%d,`, id)) })
	}
	primetest.Check(t, input.Close())
	result := process.Wait()
	return result.Stdout + result.Stderr
}

func TestAPlantedSecretIsFoundNowhere(t *testing.T) {
	t.Parallel()
	primetest.Slow(t)
	type fields = primetest.Fields
	g := plant(t, 1)
	g.Env["PRIME_MCP_LOG"] = "trace"
	outputs := map[string]string{}
	run := func(words ...string) primetest.Result {
		result := g.MCP(words...)
		outputs[strings.Join(words, " ")] = result.Stdout + result.Stderr
		return result
	}
	toBridge := [][2]any{{"hello", fields{"protocol": 1}}}
	toServe := [][2]any{
		{"initialize", fields{"protocolVersion": "2025-11-25", "capabilities": fields{}, "clientInfo": fields{"name": "test", "version": "1"}}},
		{"tools/list", fields{}},
	}
	for _, p := range g.plots {
		run("get", p.id)
		listing := run("tools", p.id, "--json")
		if !p.unusable {
			listing.OK().WantStdout(ordinaryTool, "leaky")
		}
		// A server may repeat the secret with nothing around it to go by.
		echo := fields{"message": "refused " + p.secret}
		toBridge = append(toBridge, [2]any{"mcp.config", fields{"server": p.id}}, [2]any{"call", fields{"connection": p.id, "tool": "rpc_error", "arguments": echo}})
		toServe = append(toServe, [2]any{"tools/call", fields{"name": p.id + "__fail", "arguments": echo}})
	}
	for _, line := range []string{"list", "list --json", "doctor", "export", "search leaky --json", "secret list", "log --json"} {
		run(strings.Fields(line)...)
	}
	outputs["bridge"], outputs["serve"] = g.converse(t, "bridge", toBridge), g.converse(t, "serve", toServe)
	primetest.WantContains(t, outputs["bridge"], "refused [REDACTED]")
	primetest.WantContains(t, outputs["serve"], "refused [REDACTED]")

	for _, p := range g.plots {
		for _, command := range slices.Sorted(maps.Keys(outputs)) {
			if before, _, found := strings.Cut(outputs[command], p.secret); found {
				t.Errorf("%s (%s) shows in %q, after %q", p.id, p.text, command, before[max(0, len(before)-120):])
			}
		}
		for _, file := range filesHolding(t, g.World, p.secret) {
			if file != g.SettingsPath() && file != storePath(g.World) {
				t.Errorf("%s (%s) is stored in %s", p.id, p.text, file)
			}
		}
	}
}
