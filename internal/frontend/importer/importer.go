// Package importer copies servers from other MCP clients into prime's settings,
// and exports prime's own in a form that it reads back.
//
// [Find], [Open] and [Paste] read an [Input]. [Input.Plan] works out what would
// become of each entry, and [Plan.Save] carries that out. Nothing here starts a
// server or replaces an entry, and no exported field of a Plan holds a secret.
package importer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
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
	// Skipped cannot be converted, or needs consent to save a secret.
	Skipped Outcome = "skipped"
)

// Options are the user's choices.
type Options struct {
	// StoreSecrets is consent to copy secrets to the store.
	StoreSecrets bool
	// LendSecrets is consent to what [Plan.Loans] says. Set it only for a person who has read that.
	LendSecrets bool
	// KeepAlive sets keepAlive on each local server.
	KeepAlive bool
	Scope     Scope
	// Adopting is set if each client is to reach its own server through prime. An
	// entry then gets a new name unless prime has that very server under its own.
	Adopting bool
}

// A Plan is the files that were found, and what becomes of their entries.
type Plan struct {
	Files []*File `json:"files"`

	parts []*part
}

// A File is one client's file.
type File struct {
	Client string `json:"client,omitempty"`
	// Path has the home directory as ~. It is "-" for pasted text.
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
	// Project is the directory that the server belongs to, if it is not the user's.
	Project string `json:"project,omitempty"`
	// Endpoint is the URL or command line, with any secret redacted.
	Endpoint string `json:"endpoint,omitempty"`
	// Reason is why the entry is not saved, and Hint what to do about it.
	Reason string `json:"reason,omitempty"`
	Hint   string `json:"hint,omitempty"`
	// Server, redacted, and Notes are set for an entry that is New or Added. So
	// are Variables, which for one that Exists are the secrets that it still lacks.
	Server    *host.Server `json:"server,omitempty"`
	Variables []Variable   `json:"variables,omitempty"`
	Notes     []string     `json:"notes,omitempty"`

	draft *draft
	// host is the one whose settings the entry goes into.
	host *host.Host
	// holder is the entry that a Duplicate is the same as.
	holder *Entry
	// isSaved is set if prime is known to have this very server already.
	isSaved bool
	// server is what to save, and secrets what to store.
	server  host.Server
	secrets map[string]string
	// needsConsent is set if only a secret in the endpoint keeps the entry out.
	needsConsent bool
	// loans say which stored secrets it would get, if only they keep it out.
	loans []string
	// reserved is set if the name belongs to a built-in service.
	reserved bool
}

// Plan works out what an import would do. It changes nothing, so it can be
// called again with other options.
func (in *Input) Plan(ctx context.Context, h *host.Host, opts Options) (*Plan, error) {
	p := &Plan{Files: []*File{}}
	for _, f := range in.files {
		file := &File{Client: f.client, Path: tilde.Shorten(f.path), Note: f.note, Entries: []*Entry{}}
		if f.err != nil {
			file.Error = f.err.Error()
		} else {
			for _, raw := range f.entries {
				file.Entries = append(file.Entries, newEntry(h, raw, opts))
			}
		}
		p.Files = append(p.Files, file)
	}
	if err := p.divide(h, opts.Scope); err != nil {
		return nil, err
	}
	names := variablesInUse(h, p)
	for i, part := range p.parts {
		var err error
		if part.binder, err = newBinder(h, part, names, opts); err != nil {
			return nil, err
		}
		if err := part.prepare(ctx, opts, p.parts[:i]); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *part) prepare(ctx context.Context, opts Options, earlier []*part) error {
	if err := p.skipRefused(ctx, p.host); err != nil {
		return err
	}
	taken, findSaved := map[string]int{}, func(*Entry) string { return "" }
	if opts.Adopting {
		saved, err := p.host.Servers()
		if err != nil {
			return err
		}
		if taken, err = p.namesInUse(earlier); err != nil {
			return err
		}
		findSaved = func(e *Entry) string { return p.findSaved(ctx, e, saved) }
	}
	p.assignNames(taken, findSaved)
	if err := p.bindVariables(ctx); err != nil {
		return err
	}
	preview := p.addOptions
	preview.DryRun = true
	return add(ctx, p.host, p.Entries(New), &preview)
}

func newEntry(h *host.Host, raw rawEntry, opts Options) *Entry {
	d := convert(raw)
	if d.server.Command != "" && (opts.KeepAlive || h.NeedsKeepAlive(d.server)) {
		d.server.KeepAlive = true
	}
	// A client that goes on using the server goes on asking, and may be unable to ask for prime.
	if d.asksByHabit && !opts.Adopting {
		d.server.AskTools = []string{"*"}
	}
	if opts.Adopting {
		d.stayInClientsFolder()
	}
	e := &Entry{Name: raw.name, Outcome: New, draft: d}
	if d.exposed {
		e.Endpoint = d.shownEndpoint
	}
	e.needsConsent = d.exposed && !opts.StoreSecrets
	if d.reason != "" {
		e.skip(d.reason, d.hint)
	}
	return e
}

func (e *Entry) skip(reason, hint string) {
	e.Outcome, e.Reason, e.Hint = Skipped, reason, hint
	e.Server, e.Variables, e.Notes, e.secrets, e.needsConsent = nil, nil, nil, nil, false
}

// Origin returns the file that e was read from, and e's path in it.
func (e *Entry) Origin() (*clientfile.File, []string) { return e.draft.file, e.draft.at }

// IsPrime reports whether e starts prime, or reaches it.
func (e *Entry) IsPrime() bool { return e.draft.isPrime }

// Host returns a host on which e's name means e's server, once the plan is saved.
// If none will, it returns nil and the reason.
func (e *Entry) Host() (h *host.Host, reason string) {
	holder := cmp.Or(e.holder, e)
	switch {
	case holder.draft.reason != "":
		return nil, holder.draft.reason
	case holder.draft.fields.Get("sandboxEnabled").Bool():
		return nil, "the client's sandbox would keep prime from its own files"
	case holder.draft.server.Disabled():
		return nil, "it is switched off"
	case holder.Outcome == New || holder.Outcome == Added || holder.isSaved:
		return holder.host, ""
	}
	return nil, holder.Reason
}

// Entries returns the entries that have one of the outcomes, in order.
func (p *Plan) Entries(outcomes ...Outcome) (entries []*Entry) {
	for _, file := range p.Files {
		for _, e := range file.Entries {
			if slices.Contains(outcomes, e.Outcome) {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// Secrets says where the secrets are that only [Options.StoreSecrets] would
// bring along, as in "db: env.API_KEY".
func (p *Plan) Secrets() (places []string) {
	for _, e := range p.Entries(New, Added, Exists, Skipped) {
		if e.needsConsent {
			places = append(places, e.Name+": its "+e.draft.endpointKind())
		}
		for _, v := range e.Variables {
			if v.From != "" && !v.Stored {
				places = append(places, e.Name+": "+v.From)
			}
		}
	}
	return places
}

// Loans says which stored secrets the file's servers name and only [Options.LendSecrets]
// would give them, as in "wiki: API_TOKEN, which is stored for ledger".
func (p *Plan) Loans() (loans []string) {
	for _, e := range p.Entries(Skipped) {
		for _, loan := range e.loans {
			loans = append(loans, e.Name+": "+loan)
		}
	}
	return loans
}

// ToStore returns the secrets that [Plan.Save] stores, by name only.
func (p *Plan) ToStore() []string { return slices.Sorted(maps.Keys(p.secrets())) }

func (p *Plan) secrets() map[string]string {
	all := map[string]string{}
	for _, e := range p.Entries(New, Added, Exists) {
		maps.Copy(all, e.secrets)
	}
	return all
}

// Save stores the secrets that the user agreed to, and then adds the entries that
// are [New], in one write for each project. After an error, importing again does the rest.
func (p *Plan) Save(ctx context.Context) error {
	for _, part := range p.parts {
		if err := part.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) save(ctx context.Context) error {
	h := p.host
	if secrets := p.secrets(); len(secrets) > 0 {
		if err := h.AddSecrets(ctx, secrets); err != nil {
			return err
		}
	}
	for _, e := range p.Entries(New, Exists) {
		for i, v := range e.Variables {
			e.Variables[i].Set = v.Set || v.Stored
		}
	}
	return add(ctx, h, p.Entries(New), &p.addOptions)
}
