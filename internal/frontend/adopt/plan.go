// Package adopt points other MCP clients' entries at prime, and puts them back.
//
// [Prepare], [PrepareUndo] and [PrepareSetup] change nothing, and return a [Plan]
// to show. [Plan.Apply] carries it out in an order that a kill cannot harm: first
// the servers and their keys are saved, then what an undo needs, and only then is a
// client's file replaced, in one step. No exported field of a Plan holds a secret.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
)

// An Outcome is what becomes of an entry.
type Outcome string

// The outcomes.
const (
	// Ready will be changed by [Plan.Apply], and Changed has been.
	Ready   Outcome = "ready"
	Changed Outcome = "changed"
	// Unchanged is as it should be already.
	Unchanged Outcome = "unchanged"
	// Left stays as it is, for a reason.
	Left Outcome = "left"
)

// A Plan is the clients' files, and what becomes of their entries.
type Plan struct {
	Files []*File `json:"files"`

	apply func(context.Context) error
}

// A File is one client's file.
type File struct {
	Client string `json:"client"`
	// Path has the home directory as ~.
	Path string `json:"path"`
	// Error is why the file is left alone.
	Error   string   `json:"error,omitempty"`
	Note    string   `json:"note,omitempty"`
	Entries []*Entry `json:"servers"`

	// read is the file as the preview saw it.
	read *clientfile.File
	// text is what the edits so far make of it.
	text []byte
}

// An Entry is one server of a file.
type Entry struct {
	// Name is the client's name for the server, and Connection is prime's.
	Name       string  `json:"name"`
	Connection string  `json:"connectionId,omitempty"`
	Project    string  `json:"project,omitempty"`
	Outcome    Outcome `json:"outcome"`
	// Endpoint is the URL or command line, with any secret redacted.
	Endpoint string `json:"endpoint,omitempty"`
	// Reason is why the entry is Left, and Hint what to do about it.
	Reason string   `json:"reason,omitempty"`
	Hint   string   `json:"hint,omitempty"`
	Notes  []string `json:"notes,omitempty"`

	// at is the entry's path in its file.
	at []string
	// host is the one on which Connection means this server.
	host *host.Host
}

func (e *Entry) leave(reason, hint string) {
	e.Outcome, e.Reason, e.Hint, e.Notes = Left, reason, hint, nil
}

// Apply carries out the plan. An entry or a file that cannot be changed stops no
// other, and the plan then says why.
func (p *Plan) Apply(ctx context.Context) error { return p.apply(ctx) }

// Entries returns the entries that have that outcome, in order.
func (p *Plan) Entries(outcome Outcome) (entries []*Entry) {
	for _, f := range p.Files {
		entries = append(entries, f.entries(outcome)...)
	}
	return entries
}

func (f *File) entries(outcome Outcome) []*Entry {
	return slices.DeleteFunc(slices.Clone(f.Entries), func(e *Entry) bool { return e.Outcome != outcome })
}

// leaveAlone gives up on the whole file, unless err is nil.
func (f *File) leaveAlone(err error) {
	if err == nil {
		return
	}
	f.Error = err.Error()
	for _, e := range f.entries(Ready) {
		e.leave("its file is left alone", "")
	}
}

func (f *File) format() clientfile.Format { return clientfile.FormatOf(f.read.Path) }

// entryAt returns an entry as the edits so far leave it.
func (f *File) entryAt(path []string) (rawjson.Object, error) {
	root, err := f.format().Parse(f.text)
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		err = fmt.Errorf("line %d, column %d: %s", syntax.Line, syntax.Column, syntax.Reason)
	}
	return rawjson.ParseObject(clientfile.Get(root, path...)), err
}

// write saves the edits of the entries that are ready.
func (f *File) write() {
	if len(f.entries(Ready)) > 0 {
		f.leaveAlone(f.read.Write(f.text))
	}
	for _, e := range f.entries(Ready) {
		e.Outcome = Changed
	}
}
