package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// benchRelay compares calls through a running serve with a direct connection to
// the same server, and measures the share of the gate and the log.
func (w *world) benchRelay(through *gateway, agentDir string) {
	direct := w.startGateway("", w.server)
	direct.prefix = ""
	defer direct.stop()

	primeBefore, serverBefore := w.cpu(w.prime), w.cpu(w.server)
	calls := 300 * w.rounds
	m := interleave(calls, through.echo, direct.echo)
	report("serve: a call, with the log on", ms(m[0], ""), ms(m[1], "a direct connection"), 3.5)
	each := func(total time.Duration) float64 { return milliseconds(total) / float64(calls) }
	// The server runs twice: behind prime, and for the direct connection.
	report("serve: CPU for that call", ms(each(w.cpu(w.prime)-primeBefore), "with its plugin"), ms(each(w.cpu(w.server)-serverBefore)/2, "the server"), 2.8)

	// A tool that the settings exclude takes the whole way to the gate and into
	// the log, and no further. Finding the connection is work that any call has.
	guarded := w.agent("guarded", object{"stdio": object{"command": w.server, "disabledTools": []string{"echo"}}}, nil)
	h, err := host.New(&host.Options{AgentDir: guarded, Builtins: builtin.Infos()})
	check(err)
	defer h.Close()
	m = interleave(calls, through.echo, func() float64 {
		through.echo() // So that the caches are as cold as they are in serve.
		began := time.Now()
		if _, err := h.Call(context.Background(), "stdio", "echo", []byte(`{"message":"hello"}`), nil); err == nil {
			check(errors.New("an excluded tool ran"))
		}
		return milliseconds(time.Since(began))
	}, func() float64 {
		through.echo()
		began := time.Now()
		_, err := h.Server("stdio")
		check(err)
		return milliseconds(time.Since(began))
	})
	report("serve: what the gate and the log add", ms(m[1]-m[2], ""), ms(m[0], "the whole call"), 0.1)
	w.benchLog(agentDir)
}

// benchLog fills the log with 30 days of calls at an even pace, copied from a real one.
func (w *world) benchLog(agentDir string) {
	const files, fileBytes, span = 8, 4<<20 - 128<<10, 30 * 24 * time.Hour
	sample, err := os.ReadFile(filepath.Join(agentDir, "mcp-host", "log", "calls-000001.jsonl"))
	check(err)
	call := strings.Join(strings.SplitAfterN(string(sample), "\n", 3)[:2], "")
	id, began := gjson.Get(call, "callId").Str, gjson.Get(call, "time").Str

	full := w.agent("full-log", nil, nil)
	check(os.MkdirAll(filepath.Join(full, "mcp-host", "log"), 0o700))
	perFile, recent := fileBytes/len(call), 0
	for file := range files {
		var lines strings.Builder
		for i := range perFile {
			n := file*perFile + i
			age := span / time.Duration(files*perFile) * time.Duration(files*perFile-n)
			if age < 59*time.Minute {
				recent++
			}
			lines.WriteString(strings.NewReplacer(id, fmt.Sprintf("%013d", n), began, time.Now().Add(-age).UTC().Format(time.RFC3339Nano)).Replace(call))
		}
		// Each file looks as if it was written just now, so that none is skipped unread.
		check(os.WriteFile(filepath.Join(full, "mcp-host", "log", fmt.Sprintf("calls-%06d.jsonl", file+1)), []byte(lines.String()), 0o600))
	}
	m := interleave(w.rounds, func() float64 {
		out, elapsed := w.run(full, w.prime, "mcp", "log", "--since", "1h")
		if shown := strings.Count(out, "\n"); shown < recent || shown > 2*recent {
			check(fmt.Errorf("the log shows %d calls, not about %d", shown, recent))
		}
		return elapsed
	}, func() float64 {
		_, elapsed := w.run(full, w.prime, "--version")
		return elapsed
	})
	report("log --since 1h, on a full log", ms(m[0], ""), ms(m[1], "prime --version"), 20)
}

// cpu adds up the time that this world's processes of one program have run.
func (w *world) cpu(program string) (total time.Duration) {
	program, err := filepath.EvalSymlinks(program)
	check(err)
	for _, process := range w.processes() {
		if executable, _ := os.Readlink(process + "/exe"); executable != program {
			continue
		}
		threads, _ := filepath.Glob(process + "/task/*/schedstat")
		for _, thread := range threads {
			stat, _ := os.ReadFile(thread)
			var nanoseconds int64
			_, _ = fmt.Sscan(string(stat), &nanoseconds)
			total += time.Duration(nanoseconds)
		}
	}
	return total
}

// processes returns the directory in /proc of each process in this world.
func (w *world) processes() []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(all, func(process string) bool {
		environ, _ := os.ReadFile(process + "/environ")
		return !bytes.Contains(environ, []byte("HOME="+w.home+"\x00"))
	})
}
