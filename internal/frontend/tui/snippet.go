package tui

import (
	"context"
	"strings"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

// reviewSnippet shows what another client's settings or command would add, and asks.
func (s *screen) reviewSnippet(text string) error {
	pasted, err := importer.Paste(text)
	if err != nil {
		return err
	}
	withoutSecrets, err := pasted.Plan(s.ctx, s.host, importer.Options{})
	if err != nil {
		return err
	}
	plan, secrets := withoutSecrets, withoutSecrets.Secrets()
	var actions []action
	if len(secrets) > 0 {
		plan, err = pasted.Plan(s.ctx, s.host, importer.Options{StoreSecrets: true})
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
	s.confirm("Add what you pasted?", write, actions...) // The user did not write its commands.
	return nil
}

func (s *sheet) plan(plan *importer.Plan) {
	for _, file := range plan.Files {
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
	s.start("Add what you pasted", "Saving", func(ctx context.Context, _ *task) outcome {
		if err := plan.Save(ctx, s.host); err != nil {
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
