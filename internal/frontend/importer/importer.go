// Package importer copies servers from other MCP clients' files into prime's
// settings.
//
// [Preview] works out a [Plan], and [Plan.Save] carries it out. Neither starts
// anything or replaces an entry, and a Plan holds no literal value of a variable
// or of a secret header. What may be saved is for the host to say.
package importer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// An Outcome is what becomes of an entry.
type Outcome string

// The outcomes.
const (
	// New is ready to be saved, and Added has been.
	New   Outcome = "new"
	Added Outcome = "added"
	// Exists means that the name is already in use in prime.
	Exists Outcome = "exists"
	// Duplicate is the same server as one in another file.
	Duplicate Outcome = "duplicate"
	// Skipped cannot be converted, or holds a secret.
	Skipped Outcome = "skipped"
)

// A Plan is the files that were found, and what becomes of their entries.
type Plan struct {
	Files []*File `json:"files"`
}

// A File is one client's file.
type File struct {
	Client string `json:"client,omitempty"`
	// Path has the home directory as ~.
	Path string `json:"path"`
	// Error is why the file could not be read.
	Error   string   `json:"error,omitempty"`
	Note    string   `json:"note,omitempty"`
	Entries []*Entry `json:"servers"`
}

// An Entry is one server of a file.
type Entry struct {
	Name string `json:"name"`
	// OriginalName is set if the file calls it something else.
	OriginalName string  `json:"originalName,omitempty"`
	Outcome      Outcome `json:"outcome"`
	// Endpoint is the URL or command line, with any secret redacted.
	Endpoint string `json:"endpoint,omitempty"`
	// Reason is why the entry is not saved, and Hint what to do about it.
	Reason string `json:"reason,omitempty"`
	Hint   string `json:"hint,omitempty"`
	// Server, Variables and Notes are set for an entry that is New or Added.
	Server    *host.Server `json:"server,omitempty"`
	Variables []Variable   `json:"variables,omitempty"`
	Notes     []string     `json:"notes,omitempty"`

	draft *draft
}

// A Variable is one that a server needs.
type Variable struct {
	Name string `json:"name"`
	// From is where in the entry its value is. It is empty if the entry itself
	// refers to the variable.
	From string `json:"from,omitempty"`
	// Set reports whether it has a value now.
	Set bool `json:"set"`
}

// Preview plans the import of the file at path, or if that is empty of every
// client's user-level file. Only a named file that cannot be read is an error.
func Preview(ctx context.Context, h *host.Host, path string) (*Plan, error) {
	sources := slices.DeleteFunc(userFiles(), func(s source) bool { return !s.exists() })
	if path != "" {
		expanded, _ := tilde.Expand(path)
		absolute, err := filepath.Abs(expanded)
		if err != nil {
			return nil, err
		}
		sources = []source{namedFile(absolute)}
	}
	p := &Plan{Files: []*File{}}
	for _, s := range sources {
		entries, note, err := s.read()
		file := &File{Client: s.client, Path: tilde.Shorten(s.path), Note: note, Entries: []*Entry{}}
		if err != nil && s.named {
			return nil, &host.Error{Code: host.CodeInvalidSettings, Message: fmt.Sprintf("%s: %v", file.Path, err), Hint: "Nothing was imported."}
		} else if err != nil {
			file.Error = err.Error()
		}
		for _, e := range entries {
			file.Entries = append(file.Entries, &Entry{Name: e.name, Outcome: New, draft: convert(e)})
		}
		p.Files = append(p.Files, file)
	}
	if err := p.screen(ctx, h); err != nil {
		return nil, err
	}
	p.name()
	return p, p.fit(ctx, h)
}

// Entries returns the entries that have an outcome, in order.
func (p *Plan) Entries(outcome Outcome) (entries []*Entry) {
	for _, file := range p.Files {
		for _, e := range file.Entries {
			if e.Outcome == outcome {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// screen sets aside the entries that cannot be saved, before they take a name
// that a sound one could have had.
func (p *Plan) screen(ctx context.Context, h *host.Host) error {
	for _, e := range p.Entries(New) {
		d := e.draft
		if d.reason != "" {
			e.Outcome, e.Reason, e.Hint = Skipped, d.reason, d.hint
			if d.exposed {
				e.Endpoint = d.secrets.Text(d.endpoint())
			}
			continue
		}
		trial := &Entry{Name: mend(e.Name), draft: d}
		trial.bindVariables(variableNames{})
		if err := trial.add(ctx, h, &host.AddOptions{DryRun: true, Force: true}); err != nil {
			return err
		}
		if trial.Outcome == Skipped {
			e.Outcome, e.Reason, e.Hint = Skipped, trial.Reason, trial.Hint
		}
	}
	return nil
}

// name gives each entry its name in prime, and finds the duplicates.
func (p *Plan) name() {
	var good, mended []*Entry // A name that needs mending must not take another's.
	for _, e := range p.Entries(New) {
		if mend(e.Name) == e.Name {
			good = append(good, e)
		} else {
			mended = append(mended, e)
		}
	}
	names := serverNames{}
	for _, e := range slices.Concat(good, mended) {
		name, holder := names.claim(e.draft)
		if name != e.Name {
			e.Name, e.OriginalName = name, e.Name
		}
		if holder != e.draft {
			e.Outcome, e.Reason = Duplicate, "the same as in "+tilde.Shorten(holder.path)
		}
	}
}

// fit leaves alone what prime already has, and gives the rest their variables.
func (p *Plan) fit(ctx context.Context, h *host.Host) error {
	connections, err := h.Connections()
	if err != nil {
		return err
	}
	inUse, taken := map[string]bool{}, variableNames{}
	for _, c := range connections {
		s, err := h.Server(c.ID)
		if err != nil {
			return err
		}
		inUse[c.ID] = true
		taken.avoid(s)
	}
	// Someone who has added a skipped entry by hand need not be told to again.
	for _, e := range slices.Concat(p.Entries(New), p.Entries(Skipped)) {
		for _, slot := range e.draft.slots {
			taken[slot.variable] = true
		}
		if inUse[e.Name] {
			*e = Entry{Name: e.Name, OriginalName: e.OriginalName, Outcome: Exists, Reason: "prime already has this name, and keeps what it has"}
		}
	}
	for _, e := range p.Entries(New) {
		e.bindVariables(taken)
		if err := e.add(ctx, h, &host.AddOptions{DryRun: true}); err != nil {
			return err
		}
	}
	return nil
}

func (e *Entry) bindVariables(taken variableNames) {
	for _, slot := range e.draft.slots {
		v := Variable{Name: slot.variable}
		if v.Name == "" {
			v = Variable{Name: taken.invent(e.Name, slot.suffix), From: slot.origin}
		}
		slot.fill(v.Name)
		if v.Set = os.Getenv(v.Name) != ""; !slices.Contains(e.Variables, v) {
			e.Variables = append(e.Variables, v)
		}
	}
}

// add offers the entry to the host. An entry that the host refuses is skipped;
// any other failure would befall the rest too.
func (e *Entry) add(ctx context.Context, h *host.Host, opts *host.AddOptions) error {
	d := e.draft
	notes, err := h.For(host.Caller{Dir: d.project}).AddServer(ctx, e.Name, d.server, opts)
	if refusal, ok := errors.AsType[*host.Error](err); ok && refusal.Code == host.CodeUsage {
		reason := d.secrets.Text(strings.TrimPrefix(refusal.Message, e.Name+": "))
		*e = Entry{Name: e.Name, OriginalName: e.OriginalName, Outcome: Skipped, Reason: reason, Hint: refusal.Hint}
		return nil
	} else if err != nil {
		return err
	}
	e.Server, e.Endpoint, e.Notes = &d.server, d.endpoint(), slices.Concat(d.notes, notes)
	if !opts.DryRun {
		e.Outcome = Added
	}
	return nil
}

// Save adds the entries that are [New]. After an error, those that were saved
// are [Added], and importing again adds the rest.
func (p *Plan) Save(ctx context.Context, h *host.Host) error {
	for _, e := range p.Entries(New) {
		if err := e.add(ctx, h, &host.AddOptions{}); err != nil {
			return err
		}
	}
	return nil
}
