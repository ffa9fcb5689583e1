package main

import (
	"encoding/json"
	"path/filepath"
)

// probe runs one measurement of probe.py in a new interpreter.
func (w *world) probe(agentDir string, result any, args ...string) {
	out, _ := w.run(agentDir, w.python, append([]string{filepath.Join(w.root, "internal/e2e/bench/probe.py")}, args...)...)
	check(json.Unmarshal([]byte(out), result))
}

func (w *world) benchPython() {
	agentDir := w.agent("python", object{"encoded": object{"command": w.server, "args": []string{"-encoded"}}}, nil)
	side := func(args ...string) func() float64 {
		return func() (elapsed float64) {
			w.probe(agentDir, &elapsed, args...)
			return elapsed
		}
	}
	compare := func(label, work, connection, target string, limit float64) {
		m := interleave(w.rounds, side(work, "prime", connection), side(work, "sdk", target))
		report("Python: "+label+", "+connection, ms(m[0], ""), ms(m[1], "official SDK"), limit)
	}
	compare("import, connect, first call", "first", "stdio", w.server, 0.15)
	compare("import, connect, first call", "first", "http", w.url, 0.15)
	compare("warm call", "warm", "stdio", w.server, 1.1)
	compare("warm call", "warm", "http", w.url, 0.7)

	m := interleave(w.rounds, side("large", "prime", "encoded"), side("large", "sdk", w.server, "-encoded"), side("large", "bare", w.server, "-encoded"))
	report("Python: 8 MiB result that the server encoded beforehand", ms(m[0], ""), ms(m[1], "official SDK"), 1)
	reportFloor("Floor: a bare pipe to the server", ms(m[2], ""), ms(m[1], "official SDK"))
}

func (w *world) benchMemory() {
	agentDir := w.agent("memory", nil, nil)
	for _, connection := range []string{"stdio", "http"} {
		var m struct{ Idle, Peak, Kept float64 }
		w.probe(agentDir, &m, "memory", "prime", connection)
		report("Private memory of an idle plugin, "+connection, mib(m.Idle, ""), mib(5, "the limit"), 1)
		report("Highest peak of any process, "+connection, mib(m.Peak, ""), mib(32, "the result"), 5)
		report("Most still held 5 s later, "+connection, mib(m.Kept, ""), mib(32, "the result"), 0.25)
	}
}
