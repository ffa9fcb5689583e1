package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

// cutAddCommand removes the shell command from the start of a line. One that was
// copied from a README has the program's usual name.
func cutAddCommand(line string) (words string, found bool) {
	line = strings.TrimSpace(line)
	if words, found = strings.CutPrefix(line, program.Command("add")+" "); found {
		return words, true
	}
	return strings.CutPrefix(line, program.UsualName+" mcp add ")
}

// addServer takes the words that the shell command takes, or a pasted snippet.
func (s *screen) addServer() {
	s.open(&form{
		panel:  panel{screen: s, title: "Add a server"},
		write:  writeExamples,
		inputs: []input{{label: program.Command("add"), placeholder: "NAME URL, NAME COMMAND, or paste a snippet", required: true}},
		verb:   "review",
		submit: func(values []string) error { return s.reviewLine(values[0]) },
		// A snippet needs its line breaks, and may hold secrets that must not be drawn.
		takePaste: func(text string) (bool, error) {
			if _, ours := cutAddCommand(text); ours || !importer.IsSnippet(text) {
				return false, nil
			}
			return true, s.reviewSnippet(text)
		},
	})
}

func writeExamples(out *sheet) {
	example := func(about, line string) {
		out.paragraph(out.muted, about)
		out.text(out.plain, "  "+line)
	}
	example("A remote server that you sign in to", "tracker --url https://tracker.example/mcp --oauth")
	example("One that takes a token, kept in a variable", "api --url https://api.example/mcp --bearer-token-env-var API_TOKEN")
	example("A program on this machine", "files -- npx -y @modelcontextprotocol/server-filesystem ~/notes")
	out.paragraph(out.muted, `Or paste the JSON or the "claude mcp add" line from a server's README.`)
	out.text(out.muted, "Every flag of the shell command works. Enter --help to list them.")
}

func (s *screen) reviewLine(line string) error {
	line, _ = cutAddCommand(line)
	if line == "--help" {
		s.show(program.Command("add"), writeFlags)
		return nil
	}
	if importer.IsSnippet(line) {
		return s.reviewSnippet(line)
	}
	words, err := splitWords(line)
	if err != nil {
		return err
	}
	added, err := addform.Parse(s.host, words)
	if err != nil {
		return err
	}
	return s.reviewServer(added)
}

// readWords reads quotes as a shell does, and expands nothing.
func readWords(line string) ([]string, error) {
	words, err := system.ShellSplit(line)
	if err != nil {
		return nil, fmt.Errorf("the line cannot be read: %s", strings.ToLower(err.Error()))
	}
	return words, nil
}

// splitWords is readWords that also expands ~, as the shell does for its command.
func splitWords(line string) ([]string, error) {
	words, err := readWords(line)
	if err != nil {
		return nil, err
	}
	for i, word := range words {
		words[i], err = tilde.Expand(word)
		if err != nil {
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
	f := &form{panel: panel{screen: s, title: "Set up " + service.Label}, verb: "review"}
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
			out.paragraph(out.muted, "The settings hold only the name of a secret's variable. If it is unset, you can store its value next.")
		}
		out.gap()
		out.field("Docs", service.DocsURL)
		out.paragraph(out.muted, "Fill in the lines below, or run:")
		out.command(setup.Command)
	}
	f.submit = func(values []string) error {
		given := map[string]string{}
		for i, field := range setup.Fields {
			if value := strings.TrimSpace(values[i]); value != "" {
				given[field.ID] = value
			}
		}
		added, err := addform.FromService(s.host, service.ID, service.ID, given)
		if err != nil {
			return err
		}
		return s.reviewServer(added)
	}
	if len(f.inputs) > 0 {
		s.open(f)
		return
	}
	if err := f.submit(nil); err != nil {
		s.show(f.title, func(out *sheet) { out.failure(err) })
	}
}

// reviewServer shows what would be saved, and asks.
func (s *screen) reviewServer(added addform.Form) error {
	h, err := addform.InScope(s.host, added.Scope)
	if err != nil {
		return err
	}
	notes, err := h.AddServer(s.ctx, added.Name, added.Server, &host.AddOptions{Force: added.Force, DryRun: true})
	if err != nil {
		return err
	}
	if added.Force {
		notes = append(notes, "It replaces any server or account of this name.")
	}
	write := func(out *sheet) {
		out.server(added.Server)
		out.paragraph(out.warning, added.Caution)
		out.paragraph(out.plain, added.Note)
		out.notes(added.Notes)
		out.notes(notes)
	}
	actions := []action{
		{"Save and connect", func() { s.save(h, added, true) }},
		{"Save only", func() { s.save(h, added, false) }},
	}
	title := "Add " + added.Name + "?"
	if added.Command != "" {
		s.confirm(title, write, actions...) // The user did not write this command.
	} else {
		s.ask(title, write, actions...)
	}
	return nil
}

func (s *screen) save(h *host.Host, added addform.Form, connect bool) {
	s.start("Add "+added.Name, "Saving", func(ctx context.Context, _ *task) outcome {
		_, err := added.Save(ctx, h)
		return outcome{err: err, retry: func() { s.save(h, added, connect) }, success: "Added " + added.Name + ".", next: func() {
			s.list.reveal(added.Name)
			if connect {
				s.connect(added.Name)
			}
		}}
	})
}
