package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/plugins/builtin"
)

const (
	// inLine is how much ten times the work may cost and still count as linear.
	inLine = 13
	frame  = 16
)

func (w *world) host(agentDir string) *host.Host {
	h, err := host.New(&host.Options{AgentDir: agentDir, Builtins: builtin.Infos(), Executable: w.prime})
	check(err)
	return h
}

func (w *world) scripted(script testserver.Script) object {
	return object{"command": w.testServer, "args": []string{"-script", script.JSON()}}
}

func (w *world) benchScale() {
	ctx := context.Background()
	w.grow("connections", 10, func(n int) object {
		servers := object{}
		for i := range n {
			servers["s"+strconv.Itoa(i)] = w.scripted(testserver.Script{})
		}
		return servers
	}, func(h *host.Host, n int) error {
		return sideBySide(n, func(i int) error {
			_, err := h.Call(ctx, "s"+strconv.Itoa(i), "echo", nil, nil)
			return err
		})
	})
	manyTools := func(n int) object {
		return object{"s": w.scripted(testserver.Script{NoStockTools: true, Generated: n, PageSize: 100})}
	}
	w.grow("tools", 1000, manyTools, func(h *host.Host, _ int) error {
		_, err := h.Tools(ctx, "s")
		return err
	})
	w.grow("calls in flight", 100, func(int) object { return object{"s": w.scripted(testserver.Script{})} }, func(h *host.Host, n int) error {
		return sideBySide(n, func(int) error {
			_, err := h.Call(ctx, "s", "barrier", fmt.Appendf(nil, `{"n":%d}`, n), nil)
			return err
		})
	})

	h := w.host(w.agent("search", manyTools(10_000), object{"mcpCatalogSources": []string{w.largeCatalog()}}))
	defer h.Close()
	m := interleave(w.rounds, timed(func() error {
		_, err := h.SearchTools(ctx, "generated tool 5000", "s", 0)
		return err
	}), timed(func() error {
		_, err := h.SearchServices("search project documents", 0)
		return err
	}))
	report("Search of 10,000 tools", ms(m[0], ""), ms(frame, "one frame"), 1)
	report("Search of ten times the catalog", ms(m[1], ""), ms(frame, "one frame"), 1)
}

// grow compares work of the usual size with ten times that, on a new host each time.
func (w *world) grow(what string, usual int, servers func(n int) object, work func(h *host.Host, n int) error) {
	memory := map[int]float64{}
	side := func(n int) func() float64 {
		agentDir := w.agent(fmt.Sprint(what, n), servers(n), nil)
		return func() float64 {
			debug.FreeOSMemory()
			before := privateMiB()
			h := w.host(agentDir)
			defer h.Close()
			elapsed := timed(func() error { return work(h, n) })()
			memory[n] = privateMiB() - before
			return elapsed
		}
	}
	m := interleave(max(w.rounds/3, 1), side(10*usual), side(usual))
	label, beside := fmt.Sprintf("%d %s", 10*usual, what), fmt.Sprint("for ", usual)
	report("Time for "+label, ms(m[0], ""), ms(m[1], beside), inLine)
	report("Memory for "+label, mib(memory[10*usual], ""), mib(memory[usual], beside), inLine)
}

// privateMiB is the anonymous memory of this process, which is the host, and of its plugins.
func privateMiB() (total float64) {
	pids := []string{"self"}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		pids = append(pids, strings.Fields(string(children))...)
	}
	for _, pid := range pids {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, _ := strings.Cut(string(status), "RssAnon:")
		var kib float64
		_, _ = fmt.Sscan(rest, &kib)
		total += kib / 1024
	}
	return total
}

func sideBySide(n int, work func(i int) error) error {
	var all errgroup.Group
	for i := range n {
		all.Go(func() error { return work(i) })
	}
	return all.Wait()
}

func timed(work func() error) func() float64 {
	return func() float64 {
		start := time.Now()
		check(work())
		return milliseconds(time.Since(start))
	}
}

// largeCatalog writes nine copies of the bundled catalog under other ids, and at
// an address on loopback.
func (w *world) largeCatalog() string {
	h := w.host(w.agent("empty", nil, nil))
	defer h.Close()
	var services []object
	for query := (host.ServiceQuery{}); ; {
		page, err := h.Services(query)
		check(err)
		for _, s := range page.Services {
			for i := 0; i < 9 && s.Source == host.SourceCatalog; i++ {
				services = append(services, object{
					"id": fmt.Sprintf("%s-copy%d", s.ID, i), "label": s.Label, "description": s.Description,
					"transport": object{"plugin": "streamable-http", "options": object{"url": w.url}},
				})
			}
		}
		if page.NextCursor == nil {
			return w.write("catalog.json", object{"version": 1, "services": services})
		}
		query.Cursor = *page.NextCursor
	}
}
