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

// sessionCommands are the commands that keep connections open for other processes.
func sessionCommands() []*command {
	return []*command{sessionCommand(), bridgeCommand()}
}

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

func currentSession(h *host.Host) *daemon.Session {
	return daemon.Named(h.AgentDir(), os.Getenv(daemon.NameVariable))
}

func idleTime(flags *urfave.Context) (time.Duration, error) {
	idle, err := time.ParseDuration(cmp.Or(flags.String("idle"), defaultIdle))
	if err != nil || idle < time.Second {
		return 0, usagef("--idle takes a time of at least a second, with its unit, such as 90s, 30m or 8h")
	}
	return idle, nil
}

func runSessionStart(inv *invocation) error {
	idle, err := idleTime(inv.flags)
	if err != nil {
		return err
	}
	args := []string{"mcp", "session", "serve", "--idle", idle.String()}
	if level := inv.flags.String("log-level"); level != "" {
		args = append(args, "--log-level", level)
	}
	status, started, err := currentSession(inv.host).Start(inv.ctx, args)
	if err != nil {
		return err
	}
	if inv.flags.IsSet("idle") && status.IdleTimeoutMs != idle.Milliseconds() {
		inv.notes.notef(`--idle is for a new session. Run "%s" first to change it.`, commandLine("session", "stop"))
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
	out.printf("%s\n", termtext.Line(text))
	return nil
}

// roughly writes 30m for 29m59.9s.
func roughly(d time.Duration) string {
	if d < 2*time.Minute {
		return max(d.Round(time.Second), time.Second).String()
	}
	return strings.Replace(strings.TrimSuffix(d.Round(time.Minute).String(), "0s"), "h0m", "h", 1)
}
