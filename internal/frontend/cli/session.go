package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const defaultIdle = "30m"

func sessionCommand() *command {
	idle := []urfave.Flag{argv.Text("idle", "end after `TIME` with no command, such as 90s or 8h ("+defaultIdle+")")}
	return &command{
		name:       "session",
		anyProfile: true,
		summary:    "Keep connections open between commands",
		details: "While a session runs, commands share its connections: a server starts once, and keeps its state. " +
			"A server with keepAlive starts a session by itself, which then serves only such servers. " +
			"$" + daemon.NameVariable + " names separate sessions, such as one for each agent.",
		examples: []string{"prime mcp session start", daemon.NameVariable + "=review prime mcp session start", "prime mcp session stop"},
		run:      runSessionStatus,
		subcommands: []*command{
			{
				name:     "start",
				summary:  "Start a session that serves every connection",
				examples: []string{"prime mcp session start", "prime mcp session start --idle 8h"},
				flags:    idle,
				run:      runSessionStart,
			},
			{
				name:     "stop",
				summary:  "End the session and its servers",
				examples: []string{"prime mcp session stop"},
				run:      runSessionStop,
			},
			{
				name:     "status",
				summary:  "Show whether a session is running, and its open connections",
				examples: []string{"prime mcp session status", "prime mcp session status --json | jq .running"},
				run:      runSessionStatus,
			},
			{
				name:     "restart",
				args:     "NAME",
				summary:  "Close one connection, so that its next use starts it afresh",
				examples: []string{"prime mcp session restart browser"},
				run:      runSessionRestart,
			},
			{name: "serve", summary: "Run as the session's process", hidden: true, flags: idle, run: runSessionServe},
		},
	}
}

func currentSession(h *host.Host) *daemon.Session {
	return daemon.Named(h.AgentDir(), os.Getenv(daemon.NameVariable))
}

func idleTime(flags *urfave.Context) (time.Duration, error) {
	idle, err := daemon.ParseIdle(cmp.Or(flags.String("idle"), defaultIdle))
	if err != nil {
		return 0, usagef("--idle %v", err)
	}
	return idle, nil
}

func runSessionStart(inv *invocation) error {
	idle, err := idleTime(inv.flags)
	if err != nil {
		return err
	}
	status, started, err := currentSession(inv.host).Start(inv.ctx, idle, inv.flags.String("log-level"))
	if err != nil {
		return err
	}
	if inv.flags.IsSet("idle") && status.IdleTimeoutMs != idle.Milliseconds() {
		inv.notes.notef(`--idle applies only to a new session. Run "%s" first to change it.`, program.Command("session", "stop"))
	}
	if started {
		return printSession(inv.out, status, "has started")
	}
	return printSession(inv.out, status, "is already running")
}

func runSessionServe(inv *invocation) error {
	idle, err := idleTime(inv.flags)
	if err != nil {
		return err
	}
	h, err := inv.hosts.open(host.Options{Shared: true})
	if err != nil {
		return err
	}
	return currentSession(inv.host).Serve(inv.ctx, h, idle)
}

func runSessionStop(inv *invocation) error {
	was, err := currentSession(inv.host).Stop(inv.ctx)
	switch {
	case err != nil:
		return err
	case was.Running:
		return printSession(inv.out, daemon.Status{Name: was.Name}, "has stopped")
	}
	return printSession(inv.out, was, "is not running")
}

func runSessionRestart(inv *invocation) error {
	row, err := inv.host.Connection(inv.args[0])
	if err != nil {
		return err
	}
	was, err := await(inv.status, "Closing "+row.ID, func() (daemon.Status, error) {
		return currentSession(inv.host).Restart(inv.ctx, row.ID)
	})
	if err != nil {
		return err
	}
	wasOpen := slices.ContainsFunc(was.Connections, func(c host.OpenConnection) bool { return c.ID == row.ID })
	switch {
	case inv.out.json:
		return inv.out.printJSON(map[string]any{"connectionId": row.ID, "closed": wasOpen})
	case wasOpen:
		inv.out.printf("Closed %s. Its next use starts it afresh.\n", termtext.Line(row.ID))
	case was.Running:
		inv.out.printf("%s is not open in the session.\n", termtext.Line(row.ID))
	default:
		return printSession(inv.out, was, "is not running")
	}
	return nil
}

func runSessionStatus(inv *invocation) error {
	status, err := currentSession(inv.host).Status(inv.ctx)
	switch {
	case err != nil:
		return err
	case status.Running:
		return printSession(inv.out, status, "is running")
	}
	return printSession(inv.out, status, "is not running")
}

func printSession(out *output, status daemon.Status, state string) error {
	if out.json {
		return out.printJSON(status)
	}
	text := fmt.Sprintf("Session %q %s", status.Name, state)
	if status.Automatic {
		text += " for keepAlive servers"
	}
	idle := time.Duration(status.IdleTimeoutMs) * time.Millisecond
	switch {
	case !status.Running:
		text += "."
	case status.Clients > 0:
		text += fmt.Sprintf(" (pid %d), in use by %s.", status.PID, termtext.Count(status.Clients, "command"))
	default:
		left := time.Until(time.UnixMilli(status.IdleSince).Add(idle))
		text += fmt.Sprintf(" (pid %d). It ends in %s unless a command uses it.", status.PID, roughly(left))
	}
	out.printf("%s\n", termtext.Line(text))
	printOpenConnections(out, status.Connections)
	return nil
}

func printOpenConnections(out *output, open []host.OpenConnection) {
	ago := func(ms int64) string { return roughly(time.Since(time.UnixMilli(ms))) + " ago" }
	var rows [][]cell
	for _, c := range open {
		state := "idle"
		if c.Calls > 0 {
			state = termtext.Count(c.Calls, "call") + " under way"
		}
		rows = append(rows, []cell{
			{text: c.ID}, {text: state},
			{text: "opened " + ago(c.OpenedAt)}, {text: "used " + ago(c.LastUsedAt)}, {text: c.Dir},
		})
	}
	out.table([]string{"CONNECTION", "STATE", "OPENED", "USED", "DIRECTORY"}, rows)
}

// roughly writes 30m for 29m59.9s.
func roughly(d time.Duration) string {
	if d < 2*time.Minute {
		return max(d.Round(time.Second), time.Second).String()
	}
	return strings.Replace(strings.TrimSuffix(d.Round(time.Minute).String(), "0s"), "h0m", "h", 1)
}
