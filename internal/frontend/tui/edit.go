package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

// A setting is one line of the form that edits a server.
type setting struct {
	label, help string
	// text is the value as the form shows it, with any secret redacted.
	text string
	// apply changes the server to match a line that the user has edited.
	apply func(server *host.Server, text string) error
}

func (s *screen) editAction(c host.Connection) action {
	return action{"Edit", func() { s.editServer(c) }}
}

// editServer shows a form of the settings that a connection can have.
func (s *screen) editServer(c host.Connection) {
	title := "Edit " + c.Label
	server, err := s.host.Server(c.ID)
	if err != nil {
		s.show(title, func(out *sheet) { out.failure(err) })
		return
	}
	settings := settingsOf(server.Redacted())
	f := &form{panel: panel{screen: s, title: title}, verb: "save"}
	f.write = func(out *sheet) {
		out.text(out.muted, `Only the lines that you change are saved. "`+program.Command("set")+`" changes the other settings.`)
	}
	shown := make([]string, len(settings))
	for i, setting := range settings {
		in := input{label: setting.label, help: func(out *sheet) { out.paragraph(out.plain, setting.help) }}
		in.set(setting.text)
		shown[i] = in.String()
		in.check = func(text string) error {
			if text == shown[i] {
				return nil
			}
			var typed addform.Change
			if err := setting.change(&typed.Set, text); err != nil {
				return err
			}
			_, err := typed.CheckVariables(s.host, c.ID)
			return err
		}
		f.inputs = append(f.inputs, in)
	}
	f.submit = func(values []string) error {
		s.saveServer(c, func(server *host.Server) error {
			for i, setting := range settings {
				if values[i] == shown[i] {
					continue
				}
				if err := setting.change(server, values[i]); err != nil {
					return err
				}
			}
			return nil
		})
		return nil
	}
	s.open(f)
}

func (s setting) change(server *host.Server, text string) error {
	if err := s.apply(server, strings.TrimSpace(text)); err != nil {
		return fmt.Errorf("%s: %w", s.label, err)
	}
	return nil
}

// saveServer stays above the form, so that a refusal loses nothing that was typed.
func (s *screen) saveServer(c host.Connection, change func(*host.Server) error) {
	s.startHere("Edit "+c.Label, "Saving", func(ctx context.Context, _ *task) outcome {
		notes, err := s.host.UpdateServer(ctx, c.ID, change)
		return outcome{err: err, final: true, success: "Saved " + c.Label + ".", next: func() {
			s.home()
			if len(notes) > 0 {
				s.show("Saved "+c.Label, func(out *sheet) { out.notes(notes) })
			}
		}}
	})
}
