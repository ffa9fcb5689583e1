package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

// reviewSnippet shows what another client's settings or command would add, and asks.
func (s *screen) reviewSnippet(text string) error {
	pasted, err := importer.Paste(text)
	if err != nil {
		return err
	}
	return s.reviewImport(pasted, "Add what you pasted?", "")
}

// offerImport offers a user who has no connection yet the servers of their other clients.
func (s *screen) offerImport() {
	if all, err := s.host.AllConnections(); err != nil || len(all) > 0 {
		return
	}
	found := importer.Find()
	plan, err := found.Plan(s.ctx, s.host, importer.Options{StoreSecrets: true})
	if err != nil || len(plan.Entries(importer.New)) == 0 {
		return
	}
	intro := fmt.Sprintf(`Your other clients have %s. This copies them, and changes no client. To have the clients call through prime as well, run "%s".`,
		termtext.Count(len(plan.Entries(importer.New)), "server"), program.Command("adopt"))
	_ = s.reviewImport(found, "Bring in your servers?", intro) // The plan has just been made without an error.
}

// reviewImport shows what an import would add, and asks.
func (s *screen) reviewImport(input *importer.Input, title, intro string) error {
	withoutSecrets, err := input.Plan(s.ctx, s.host, importer.Options{})
	if err != nil {
		return err
	}
	plan, secrets := withoutSecrets, withoutSecrets.Secrets()
	var actions []action
	if len(secrets) > 0 {
		plan, err = input.Plan(s.ctx, s.host, importer.Options{StoreSecrets: true})
		if err != nil {
			return err
		}
		actions = append(actions, action{"Add with its secrets", func() { s.savePlan(plan) }})
	}
	if len(withoutSecrets.Entries(importer.New)) > 0 {
		label := "Add"
		if len(secrets) > 0 {
			label = "Add without them"
		}
		actions = append(actions, action{label, func() { s.savePlan(withoutSecrets) }})
	}

	write := func(out *sheet) {
		out.paragraph(out.plain, intro)
		out.plan(plan)
		if len(secrets) > 0 {
			out.paragraph(out.warning, "It holds secrets: "+strings.Join(secrets, ", ")+".")
		}
		if stored := plan.ToStore(); len(stored) > 0 {
			out.text(out.plain, "With your consent, prime stores "+strings.Join(stored, ", ")+" in a file that only you can read.")
		}
	}
	if len(actions) == 0 {
		s.show("Nothing to add", write)
		return nil
	}
	s.confirm(title, write, actions...) // The user did not write its commands.
	return nil
}

func (s *sheet) plan(plan *importer.Plan) {
	for _, file := range plan.Files {
		s.paragraph(s.muted, tilde.Shorten(file.Path))
		s.paragraph(s.bad, file.Error)
		s.paragraph(s.plain, file.Note)
		for _, entry := range file.Entries {
			s.paragraph(s.strong, entry.Name)
			if entry.Outcome == importer.New {
				s.server(*entry.Server)
			}
			s.text(s.warning, entry.Reason)
			s.text(s.plain, entry.Hint)
			s.notes(entry.Notes)
		}
	}
}

func (s *screen) savePlan(plan *importer.Plan) {
	s.start("Add servers", "Saving", func(ctx context.Context, _ *task) outcome {
		if err := plan.Save(ctx); err != nil {
			return outcome{err: err, retry: func() { s.savePlan(plan) }}
		}
		added := plan.Entries(importer.Added)
		switch len(added) {
		case 0:
			return outcome{next: func() { s.show("No server was added", func(out *sheet) { out.plan(plan) }) }}
		case 1:
			return outcome{success: "Added " + added[0].Name + ".", next: func() { s.connect(added[0].Name) }}
		}
		return outcome{success: "Added " + termtext.Count(len(added), "server") + ".", next: func() { s.list.reveal(added[0].Name) }}
	})
}
