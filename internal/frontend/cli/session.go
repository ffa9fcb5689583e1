package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const defaultIdle = "30m"

func sessionCommand() *command {
	idle := []urfave.Flag{argv.Text("idle", "end after `TIME` with no command, such as 90s or 8h ("+defaultIdle+")")}
	return &command{
		name:    "session",
		summary: "Keep connections open between commands",
		details: "While a session runs, commands share its connections: a server starts once, and keeps its state. " +
			"$" + daemon.NameVariable + " names separate sessions, such as one for each agent.",
		examples: []string{"prime mcp session start", daemon.NameVariable + "=review prime mcp session start", "prime mcp session stop"},
		run:      runSessionStatus,
		subcommands: []*command{
			{
				name:     "start",
				summary:  "Start a session, unless one is running",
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
				summary:  "Show whether a session is running",
				examples: []string{"prime mcp session status", "prime mcp session status --json | jq .running"},
				run:      runSessionStatus,
			},
			{name: "serve", summary: "Be the process that start starts", hidden: true, flags: idle, run: runSessionServe},
		},
	}
}

func (inv *invocation) session() *daemon.Session {
	return daemon.Named(inv.host.AgentDir(), os.Getenv(daemon.NameVariable))
}

func (inv *invocation) idleTime() (time.Duration, error) {
	idle, err := time.ParseDuration(cmp.Or(inv.flags.String("idle"), defaultIdle))
	if err != nil || idle < time.Second {
		return 0, inv.path.usageError("--idle takes a time of at least a second, with its unit, such as 90s, 30m or 8h")
	}
	return idle, nil
}

func runSessionStart(inv *invocation) error {
	idle, err := inv.idleTime()
	if err != nil {
		return err
	}
	args := []string{"mcp", "session", "serve", "--idle", idle.String()}
	if level := inv.flags.String("log-level"); level != "" {
		args = append(args, "--log-level", level)
	}
	status, started, err := inv.session().Start(inv.ctx, args)
	if err != nil {
		return err
	}
	if inv.flags.IsSet("idle") && status.IdleTimeoutMs != idle.Milliseconds() {
		inv.notef(`--idle is for a new session. Run "%s" first to change it.`, commandLine("session", "stop"))
	}
	if started {
		return inv.printSession(status, "has started")
	}
	return inv.printSession(status, "is already running")
}

func runSessionServe(inv *invocation) error {
	idle, err := inv.idleTime()
	if err != nil {
		return err
	}
	h, err := inv.openHost(host.Options{Shared: true})
	if err != nil {
		return err
	}
	return inv.session().Serve(inv.ctx, h, idle)
}

func runSessionStop(inv *invocation) error {
	was, err := inv.session().Stop(inv.ctx)
	switch {
	case err != nil:
		return err
	case was.Running:
		return inv.printSession(daemon.Status{Name: was.Name}, "has stopped")
	}
	return inv.printSession(was, "is not running")
}

func runSessionStatus(inv *invocation) error {
	status, err := inv.session().Status(inv.ctx)
	switch {
	case err != nil:
		return err
	case status.Running:
		return inv.printSession(status, "is running")
	}
	return inv.printSession(status, "is not running")
}

func (inv *invocation) printSession(status daemon.Status, state string) error {
	if inv.json {
		return inv.printJSON(status)
	}
	text := fmt.Sprintf("Session %q %s", status.Name, state)
	idle := time.Duration(status.IdleTimeoutMs) * time.Millisecond
	switch {
	case !status.Running:
		text += "."
	case status.Outdated:
		text += fmt.Sprintf(` (pid %d), but on another build of prime. Run "%s" to replace it.`, status.PID, commandLine("session", "start"))
	case status.Clients > 0:
		text += fmt.Sprintf(" (pid %d), in use by %s.", status.PID, termtext.Count(status.Clients, "command"))
	default:
		left := time.Until(time.UnixMilli(status.IdleSince).Add(idle))
		text += fmt.Sprintf(" (pid %d). It ends in %s unless a command uses it.", status.PID, roughly(left))
	}
	inv.printf("%s\n", termtext.Line(text))
	return nil
}

// roughly writes 30m for 29m59.9s.
func roughly(d time.Duration) string {
	if d < 2*time.Minute {
		return max(d.Round(time.Second), time.Second).String()
	}
	return strings.Replace(strings.TrimSuffix(d.Round(time.Minute).String(), "0s"), "h0m", "h", 1)
}
