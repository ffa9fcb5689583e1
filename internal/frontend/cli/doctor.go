package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

func doctorCommand() *command {
	return &command{
		name:    "doctor",
		args:    "[NAME]",
		summary: "Find the broken step of a connection, and its fix",
		details: "It checks the files, and then each connection's settings, plugins, variables, command or URL, sign-in and handshake. " +
			"It exits with 1 if anything is broken. The output is safe to paste into a bug report.",
		examples: []string{"prime mcp doctor", "prime mcp doctor linear --json"},
		run:      runDoctor,
	}
}

func runDoctor(inv *invocation) error {
	id := cmp.Or(inv.args...)
	d, err := await(inv.status, "Checking "+cmp.Or(id, "connections"), func() (*host.Diagnosis, error) { return inv.connector.sharing(inv.host).Doctor(inv.ctx, id) })
	if err != nil {
		return err
	}
	if inv.out.json {
		err = inv.out.printJSON(d)
	} else {
		printDiagnosis(inv.out, d, id == "")
	}
	if d.Broken {
		return shown{errors.New("at least one check is broken")}
	}
	return err
}

func printDiagnosis(out *output, d *host.Diagnosis, brief bool) {
	out.printf("%s %s on %s, in %s\n", out.bold("prime"), d.Version, d.Platform, d.AgentDir)
	printChecks(out, d.Checks)
	tally := map[host.Verdict]int{}
	for _, c := range d.Connections {
		tally[c.Verdict]++
		out.printf("\n%s\n", out.bold(c.ID))
		if c.Verdict == host.VerdictOK && brief {
			c.Checks = c.Checks[len(c.Checks)-1:] // Among many, the broken ones should stand out.
		}
		printChecks(out, c.Checks)
	}
	var summary []string
	for _, verdict := range []host.Verdict{host.VerdictOK, host.VerdictBroken, host.VerdictDisabled} {
		if tally[verdict] > 0 {
			summary = append(summary, fmt.Sprintf("%d %s", tally[verdict], verdict))
		}
	}
	if len(d.Connections) > 1 {
		out.printf("\n%s: %s\n", termtext.Count(len(d.Connections), "connection"), strings.Join(summary, ", "))
	} else if len(d.Connections) == 0 && !d.Broken {
		out.printf("\nThere are no connections. Run \"%s\" or \"%s\".\n", program.Command("import"), program.Command("catalog"))
	}
}

func printChecks(out *output, checks []host.Check) {
	styles := map[host.Verdict]string{host.VerdictOK: sgrGreen, host.VerdictWarning: sgrYellow, host.VerdictBroken: sgrRed, host.VerdictDisabled: sgrFaint}
	const format = "  %-8s  %-10s  "
	indent := fmt.Sprintf(format, "", "")
	for _, c := range checks {
		text := c.Detail
		if c.Fix != "" {
			text += "\nFix: " + c.Fix
		}
		head := strings.Replace(fmt.Sprintf(format, c.Verdict, c.Step), string(c.Verdict), out.styled(styles[c.Verdict], string(c.Verdict)), 1)
		out.printf("%s%s\n", head, strings.TrimPrefix(wrap(text, indent, out.width()), indent))
	}
}
