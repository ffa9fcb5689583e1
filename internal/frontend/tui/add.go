package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

const addCommand = "prime mcp add"

// addServer asks for the words that the shell command takes.
func (s *screen) addServer() {
	s.open(&form{
		panel: panel{screen: s, title: "Add a server"},
		write: func(out *sheet) {
			for _, example := range [][2]string{
				{"A remote server that you sign in to", "tracker --url https://tracker.example/mcp --oauth"},
				{"One that takes a token, kept in a variable", "api --url https://api.example/mcp --bearer-token-env-var API_TOKEN"},
				{"A program on this machine", "files -- npx -y @modelcontextprotocol/server-filesystem ~/notes"},
			} {
				out.paragraph(out.muted, example[0])
				out.text(out.plain, "  "+example[1])
			}
			out.paragraph(out.muted, "Every flag of the shell command works. Enter --help to list them.")
		},
		inputs: []input{{label: addCommand, placeholder: "NAME --url URL, or NAME -- COMMAND", required: true}},
		submit: func(values []string) error {
			words, err := splitWords(values[0])
			if err != nil {
				return err
			}
			if slices.Equal(words, []string{"--help"}) {
				s.show(addCommand, writeFlags)
				return nil
			}
			return s.reviewServer(words)
		},
	})
}

// splitWords reads quotes and ~ as a shell does. Nothing else is expanded.
func splitWords(line string) ([]string, error) {
	words, err := shellquote.Split(strings.TrimPrefix(strings.TrimSpace(line), addCommand+" "))
	if err != nil {
		return nil, fmt.Errorf("the line cannot be read: %s", strings.ToLower(err.Error()))
	}
	for i, word := range words {
		if words[i], err = tilde.Expand(word); err != nil {
			return nil, err
		}
	}
	return words, nil
}

func writeFlags(out *sheet) {
	for _, flag := range addform.Flags() {
		placeholder, usage := argv.Describe(flag)
		out.text(out.plain, "--"+flag.Names()[0]+" "+placeholder)
		out.text(out.muted, "    "+usage)
	}
}

// setUp asks for what a catalog entry lacks.
func (s *screen) setUp(service host.Service) {
	setup := service.Setup()
	f := &form{panel: panel{screen: s, title: "Set up " + service.Label}}
	hasSecret := false
	for _, field := range setup.Fields {
		in := input{label: field.Label, required: !field.Optional}
		if field.Example != "" {
			in.placeholder = "such as " + field.Example // Without colour, a bare example would pass for a value.
		}
		if field.Secret {
			in.label, hasSecret = in.label+": the name of its variable", true
		}
		if field.Optional {
			in.label += " (optional)"
		} else if field.Secret {
			in.set(field.Example) // Unlike other examples, a variable's name will do as it is.
		}
		f.inputs = append(f.inputs, in)
	}
	f.write = func(out *sheet) {
		out.text(out.plain, setup.Reason)
		if hasSecret {
			out.paragraph(out.muted, "Keep a secret in an environment variable. Only the variable's name is saved.")
		}
		out.gap()
		out.field("Docs", service.DocsURL)
		out.paragraph(out.muted, "Fill in the lines below, or run:")
		out.command(setup.Command)
	}
	f.submit = func(values []string) error {
		words := []string{service.ID, "--service", service.ID}
		for i, value := range values {
			if value = strings.TrimSpace(value); value != "" {
				words = append(words, "--set", setup.Fields[i].ID+"="+value)
			}
		}
		return s.reviewServer(words)
	}
	if len(f.inputs) > 0 {
		s.open(f)
	} else if err := f.submit(nil); err != nil {
		s.show(f.title, func(out *sheet) { out.failure(err) })
	}
}

// reviewServer shows what the words of add would save, and asks.
func (s *screen) reviewServer(words []string) error {
	added, err := addform.Parse(s.host, words)
	if err != nil {
		return err
	}
	notes, err := s.host.AddServer(s.ctx, added.Name, added.Server, &host.AddOptions{Force: added.Force, DryRun: true})
	if err != nil {
		return err
	}
	if added.Force {
		notes = append(notes, "It replaces any server or account of this name.")
	}
	server := added.Server
	write := func(out *sheet) {
		if server.Command != "" {
			out.text(out.warning, "Using it runs this command on your machine, with your rights:")
			out.paragraph(out.strong, termtext.WholeCommand(server.Command, server.Args))
		}
		out.gap()
		out.field("Endpoint", server.Redacted().URL)
		out.field("Transport", server.Type)
		out.settings(server.Redacted())
		out.paragraph(out.warning, added.Caution)
		for _, note := range append([]string{added.Note}, notes...) {
			out.paragraph(out.plain, note)
		}
	}
	actions := []action{
		{"Save and connect", func() { s.save(added, true) }},
		{"Save only", func() { s.save(added, false) }},
	}
	if title := "Add " + added.Name + "?"; added.Command != "" {
		s.confirm(title, write, actions...) // The user did not write this command.
	} else {
		s.ask(title, write, actions...)
	}
	return nil
}

func (s *screen) save(added addform.Form, connect bool) {
	s.start("Add "+added.Name, "Saving", func(ctx context.Context, _ *task) outcome {
		if _, err := s.host.AddServer(ctx, added.Name, added.Server, &host.AddOptions{Force: added.Force}); err != nil {
			return outcome{err: err, next: action{tryAgain, func() { s.save(added, connect) }}}
		}
		return outcome{success: "Added " + added.Name + ".", next: action{do: func() {
			s.list.reveal(added.Name)
			// If it cannot be read back, the list shows why.
			if c, err := s.host.Connection(added.Name); err == nil && connect {
				s.connectSaved(c)
			}
		}}}
	})
}

// connectSaved goes on from a review that has shown the endpoint already.
func (s *screen) connectSaved(c host.Connection) {
	switch {
	case c.SetupHint != "":
		s.notice = notice{s.theme.warning, "Added " + c.ID + ". " + c.SetupHint}
	case wantsLogin(c):
		s.login("Connect "+c.Label, c, false)
	default:
		s.verify(c)
	}
}
