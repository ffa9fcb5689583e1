package importer

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// A Variable is one that a server needs.
type Variable struct {
	Name string `json:"name"`
	// From is where in the entry its value is. It is empty if the entry itself
	// refers to the variable, or has no value for it.
	From string `json:"from,omitempty"`
	// Set reports whether it has a value now, in the environment or the store.
	Set bool `json:"set"`
	// Optional is set if the server starts without it.
	Optional bool `json:"optional,omitempty"`
	// Stored is set if the import stores the value from the file.
	Stored bool `json:"stored,omitempty"`
}

// A binder gives each slot its variable, and collects the secrets to store.
type binder struct {
	host *host.Host
	opts Options
	// taken holds the names that a new variable must not have.
	taken map[string]bool
	// stored holds the secrets that a server here would get, by name.
	stored map[string]host.Secret
}

// newBinder takes the user's own host too, since a project's server falls back on the user's secrets.
func newBinder(user *host.Host, p *part, taken map[string]bool, opts Options) (*binder, error) {
	b := &binder{host: p.host, opts: opts, taken: taken, stored: map[string]host.Secret{}}
	for _, h := range []*host.Host{user, p.host} {
		secrets, err := h.Secrets()
		if err != nil && opts.StoreSecrets {
			return nil, err // Without consent, a damaged store need not stop the import.
		}
		for _, s := range secrets {
			if s.Project == "" || (h == p.host && p.project != "") {
				b.stored[s.Name] = s
			}
		}
	}
	return b, nil
}

// variablesInUse returns those that the plan's entries name, or the saved ones may.
func variablesInUse(h *host.Host, p *Plan) map[string]bool {
	names := h.VariablesInUse()
	for _, e := range p.Entries(New, Skipped) {
		for _, name := range e.draft.references() {
			names[name] = true
		}
	}
	return names
}

func wordsIn(settings []byte) []string {
	return strings.FieldsFunc(string(settings), func(r rune) bool { return !isASCIIWord(r) })
}

// references returns the variables that the entry itself names.
func (d *draft) references() []string {
	names := wordsIn(slices.Concat(d.server.Options, d.server.AuthOptions))
	for _, s := range d.slots {
		names = append(names, s.variable)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withholdLoans skips an entry that names a stored secret. Its client would have
// taken the variable from the environment, and the person stored it for another server.
func (b *binder) withholdLoans(e *Entry, saved map[string]host.Server) {
	url := strings.TrimSuffix(e.draft.server.URL, "/")
	goesThereAlready := func(id string) bool { return url != "" && url == strings.TrimSuffix(saved[id].URL, "/") }
	var loans []string
	for _, name := range e.draft.references() {
		switch s, isStored := b.stored[name]; {
		case !isStored || b.opts.LendSecrets || slices.ContainsFunc(s.UsedBy, goesThereAlready):
		case len(s.UsedBy) > 0:
			loans = append(loans, name+", which is stored for "+strings.Join(s.UsedBy, ", "))
		case !b.opts.StoreSecrets:
			loans = append(loans, name+", which is in the secret store")
		}
	}
	if len(loans) > 0 {
		e.skip("it would get "+strings.Join(loans, ", and "), `To allow that, run the import on a terminal without --yes, or use "`+program.Command("add")+`".`)
		e.Endpoint, e.loans = e.draft.shownEndpoint, loans
	}
}

func (b *binder) hasValue(name string) bool {
	return os.Getenv(name) != "" || b.stored[name].Kind != ""
}

// bind completes the server of a new entry.
func (b *binder) bind(ctx context.Context, e *Entry) {
	var names []string
	for _, s := range e.draft.slots {
		v := Variable{Name: s.variable, Optional: s.optional || s.fallback != nil}
		// A default that is a secret matters only while its variable is unset.
		hasSecret := s.literal != "" && (s.variable == "" || !b.hasValue(s.variable))
		if s.variable == "" || (hasSecret && b.opts.StoreSecrets) {
			v.Name = b.invent(ctx, secret.VariableFor(e.Name, s.suffix()), s.literal)
		}
		if hasSecret {
			v.From = s.origin
			b.offer(e, &v, s.literal)
		}
		v.Set = b.hasValue(v.Name)
		if !slices.Contains(e.Variables, v) {
			e.Variables = append(e.Variables, v)
		}
		names = append(names, v.Name)
	}
	e.server = e.draft.withVariables(names)
}

// complete offers the secrets that an earlier import of the same server left
// behind. It fills only the variables that the import made up.
func (b *binder) complete(e *Entry, saved host.Server) {
	// The variables in templates get their names only as an entry is saved.
	outline := func(s *host.Server) string {
		return placeholder.Replace(strings.TrimSuffix(endpoint(s), "/"), func(placeholder.Placeholder) string { return "${}" })
	}
	if outline(&e.draft.server) != outline(&saved) {
		return
	}
	for _, s := range e.draft.slots {
		name := s.variableIn(saved)
		if s.literal != "" && strings.HasPrefix(name, secret.VariableFor(e.Name, s.suffix())) && b.stored[name].Kind == "" {
			v := Variable{Name: name, From: s.origin, Set: b.hasValue(name)}
			b.offer(e, &v, s.literal)
			e.Variables = append(e.Variables, v)
		}
	}
}

// offer marks a secret for the store, if the user has agreed.
func (b *binder) offer(e *Entry, v *Variable, value string) {
	if b.opts.StoreSecrets {
		v.Stored = true
		put(&e.secrets, v.Name, value)
	}
}

// invent returns base, with a number added if another server or another value has that name.
func (b *binder) invent(ctx context.Context, base, value string) string {
	name := base
	for n := 2; b.taken[name] || b.holdsAnother(ctx, name, value); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	b.taken[name] = true
	return name
}

// holdsAnother reports whether the server would get some other value than the
// file's under that name. Without consent, an export is the user's way to supply it.
func (b *binder) holdsAnother(ctx context.Context, name, value string) bool {
	exported := os.Getenv(name)
	switch {
	case value == "": // What is stored there was some other server's.
		return b.stored[name].Kind != ""
	case b.stored[name].Kind == "":
		return b.opts.StoreSecrets && exported != "" && exported != value
	case b.stored[name].Kind == "command": // Only running it would tell.
		return true
	case exported != "": // It hides the stored value.
		return true
	}
	stored, err := b.host.Variable(ctx, name)
	return err != nil || stored != value
}
