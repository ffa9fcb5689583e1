package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func (w *world) benchSearch() {
	const connections, toolsEach = 100, 50
	random := rand.New(rand.NewPCG(1, 1))
	journal := testserver.Journal(filepath.Join(w.home, "search-journal"))
	servers := object{"stdio": object{"command": w.server, "enabled": false}, "http": object{"url": w.url, "enabled": false}}
	for i := range connections {
		script := testserver.Script{NoStockTools: true, Journal: journal}
		for j := range toolsEach {
			script.Tools = append(script.Tools, sampleTool(random, j))
		}
		path := w.write(fmt.Sprintf("scripts/%d.json", i), script)
		servers[fmt.Sprint("s", i)] = object{"command": w.testServer, "args": []string{"-script", "@" + path}}
	}
	agentDir := w.agent("stored", servers, nil)
	for i := range connections {
		w.run(agentDir, w.prime, "mcp", "tools", fmt.Sprint("s", i))
	}

	m := interleave(3*w.rounds, func() float64 {
		out, elapsed := w.run(agentDir, w.prime, "mcp", "search", "create a report from the project's documents", "--json")
		var search struct{ Tools, Searched []json.RawMessage }
		check(json.Unmarshal([]byte(out), &search))
		if len(search.Tools) == 0 || len(search.Searched) != connections {
			check(fmt.Errorf("the search printed %s", out))
		}
		return elapsed
	}, func() float64 {
		_, elapsed := w.run(agentDir, w.prime, "--version")
		return elapsed
	})
	if starts := journal.Count(testserver.Started); starts != connections {
		check(fmt.Errorf("the searches started %d servers", starts-connections))
	}
	report("Search of 100 stored connections and 5,000 tools", ms(m[0], ""), ms(m[1], "prime --version"), 10)
}

// sampleTool makes a definition of about 800 bytes, which is usual for a real server.
func sampleTool(random *rand.Rand, n int) string {
	vocabulary := strings.Fields(`the a of to and for with from in this that returns given specified optional current
		create list get update delete search read write send convert export run check move
		project document report issue message page file table record user team event invoice chart image branch comment`)
	words := func(count int) []string {
		picked := make([]string, count)
		for i := range picked {
			picked[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return picked
	}
	properties := object{}
	for range 4 {
		properties[strings.Join(words(2), "_")] = object{"type": "string", "description": strings.Join(words(10), " ")}
	}
	definition, err := json.Marshal(object{
		"name":        fmt.Sprintf("%s_%d", strings.Join(words(2), "_"), n),
		"description": strings.Join(words(45), " "),
		"inputSchema": object{"type": "object", "properties": properties},
	})
	check(err)
	return string(definition)
}
