package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func logCommand() *command {
	return &command{
		name:    "log",
		args:    "[NAME]",
		summary: "Show the tool calls of every caller",
		details: "Each line has a call's time, outcome, caller, tool and the names of its arguments, oldest first. " +
			"Refused calls are there too. A call whose process was killed, or that is still running, shows as unknown.",
		examples: []string{"prime mcp log --since 1h", "prime mcp log db --follow", `prime mcp log --json | jq '.[] | select(.outcome == "refused")'`},
		flags: []urfave.Flag{
			argv.Text("since", "show only the calls of the last `TIME`, such as 90s, 1h or 7d"),
			argv.Switch("follow", "go on to show each call as it ends; with --json, one object a line", "f"),
		},
		anyProfile: true,
		run:        runLog,
	}
}

func runLog(inv *invocation) error {
	query := host.LogQuery{Connection: cmp.Or(inv.args...)}
	if inv.flags.IsSet("since") {
		age, ok := parseAge(inv.flags.String("since"))
		if !ok {
			return usagef("--since takes a time with its unit, such as 90s, 1h or 7d")
		}
		query.Since = time.Now().Add(-age)
	}
	if inv.flags.Bool("follow") {
		return inv.host.FollowLog(inv.ctx, query, func(entries []host.LogEntry) error {
			printLog(inv.out, entries)
			return inv.out.flush()
		})
	}
	entries, err := inv.host.Log(query)
	switch {
	case err != nil:
		return err
	case inv.out.json:
		return inv.out.printJSON(entries)
	case len(entries) == 0:
		inv.notes.notef("No such call is in the log.")
	}
	printLog(inv.out, entries)
	return nil
}

// parseAge also takes days, which Go's durations lack.
func parseAge(text string) (time.Duration, bool) {
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, scale = days+"h", 24
	}
	age, err := time.ParseDuration(text)
	return min(age, math.MaxInt64/scale) * scale, err == nil && age > 0
}

// printLog uses fixed columns, so that a line can be printed as soon as it is known.
func printLog(out *output, entries []host.LogEntry) {
	styles := map[host.Outcome]string{host.OutcomeOK: sgrGreen, host.OutcomeRefused: sgrYellow, host.OutcomeUnknown: sgrYellow}
	for _, e := range entries {
		if out.json {
			out.printf("%s\n", termtext.JSON(encode(e)))
			continue
		}
		call := e.Connection + " " + e.Tool + "(" + cmp.Or(string(e.Arguments), strings.Join(e.ArgumentNames, ", ")) + ")"
		who := cmp.Or(e.Client, "a program") + " in " + tilde.Shorten(e.Dir)
		if e.Profile != "" {
			who += ", profile " + e.Profile
		}
		if e.Approved {
			who += ", approved"
		}
		if e.Code != "" {
			who += ", " + string(e.Code)
		}
		out.printf("%s  %s %6dms  %s  %s\n", e.Time.Local().Format(time.DateTime),
			out.styled(cmp.Or(styles[e.Outcome], sgrRed), fmt.Sprintf("%-10s", termtext.Line(string(e.Outcome)))),
			e.DurationMs, termtext.Line(call), out.faint(termtext.Line(who)))
	}
}
