package cli

import (
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func reviewCommand() *command {
	return &command{
		name:    "review",
		args:    "[NAME]",
		summary: "See how a server's tools have changed, and accept that",
		details: "prime remembers the tools and instructions that it first saw, and this shows what has changed since, with hidden text made visible. " +
			"With NAME it lists the server first. Without, it goes by the stored listings.",
		examples: []string{"prime mcp review", "prime mcp review db", "prime mcp review db --accept"},
		flags:    []urfave.Flag{argv.Switch("accept", "accept the changes of NAME without being asked")},
		run:      runReview,
	}
}

func runReview(inv *invocation) error {
	accept := inv.flags.Bool("accept")
	if accept && len(inv.args) == 0 {
		return usagef("--accept needs the NAME of one connection")
	}
	reviews, err := findReviews(inv)
	if err != nil {
		return err
	}
	if len(reviews) == 0 && !inv.out.json {
		inv.notes.notef("Nothing has changed.")
	}
	for _, r := range reviews {
		if !inv.out.json {
			printReview(inv.out, r)
		}
		if err := settleReview(inv, r, accept); err != nil {
			return err
		}
	}
	if inv.out.json {
		return inv.out.printJSON(reviews)
	}
	return nil
}

// findReviews returns only those that have changes.
func findReviews(inv *invocation) ([]*host.Review, error) {
	if len(inv.args) == 0 {
		return inv.host.Reviews()
	}
	server, err := inv.connector.open(inv.args[0])
	if err != nil {
		return nil, err
	}
	if _, err := request(server, bridge.Tools, bridge.Params{Brief: true}); err != nil {
		return nil, err
	}
	r, err := inv.host.Review(server.id)
	if err != nil || len(r.Changes) == 0 {
		return []*host.Review{}, err
	}
	return []*host.Review{r}, nil
}

func settleReview(inv *invocation, r *host.Review, accept bool) (err error) {
	switch {
	case accept:
	case inv.out.json:
		return nil
	case inv.prompter.interactive():
		if accept, err = inv.prompter.confirm(inv.ctx, "Accept these changes to "+termtext.Line(r.Connection)+"?"); !accept {
			return err
		}
	default:
		inv.notes.notef(`The user can run "%s" to accept these changes.`, program.Command("review", r.Connection, "--accept"))
		return nil
	}
	if err = inv.host.AcceptReview(inv.ctx, r); err == nil && !inv.out.json {
		inv.notes.notef("Accepted %s to %s.", termtext.Count(len(r.Changes), "change"), termtext.Line(r.Connection))
	}
	return err
}

func printReview(out *output, r *host.Review) {
	styles := map[byte]string{'+': sgrGreen, '-': sgrRed, '@': sgrFaint}
	for _, change := range r.Changes {
		subject := "its instructions"
		if change.Tool != "" {
			subject = "the tool " + termtext.Reveal(change.Tool)
		}
		out.printf("%s\n", out.bold(fmt.Sprintf("%s %s %s", termtext.Line(r.Connection), change.Kind, subject)))
		if change.Held != "" {
			out.printf("%s\n", out.styled(sgrYellow, "Held: "+change.Held+"."))
		}
		for line := range strings.Lines(change.Diff) {
			out.printf("%s\n", out.styled(styles[line[0]], strings.TrimSuffix(line, "\n")))
		}
		out.printf("\n")
	}
}
