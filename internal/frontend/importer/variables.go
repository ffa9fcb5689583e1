package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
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
	host    *host.Host
	consent bool
	// taken holds the names that a new variable must not have.
	taken map[string]bool
	// stored holds the kind of each secret that is in the store already.
	stored map[string]string
}

func newBinder(h *host.Host, consent bool) (*binder, error) {
	b := &binder{host: h, consent: consent, taken: map[string]bool{}, stored: map[string]string{}}
	secrets, err := h.Secrets()
	if err != nil && consent {
		return nil, err // Without consent, a damaged store need not stop the import.
	}
	for _, s := range secrets {
		b.stored[s.Name] = s.Kind
	}
	return b, nil
}

// avoid takes every word of a saved entry, which covers the variables in any
// plugin's options without knowing which those are.
func (b *binder) avoid(s host.Server) {
	entry, _ := json.Marshal(s)
	for word := range strings.FieldsFuncSeq(string(entry), func(r rune) bool { return !isASCIIWord(r) }) {
		b.taken[word] = true
	}
}

func (b *binder) hasValue(name string) bool { return os.Getenv(name) != "" || b.stored[name] != "" }

// bind completes the server of a new entry.
func (b *binder) bind(ctx context.Context, e *Entry) {
	var names []string
	for _, s := range e.draft.slots {
		v := Variable{Name: s.variable, Optional: s.optional || s.fallback != nil}
		// A default that is a secret matters only while its variable is unset.
		hasSecret := s.literal != "" && (s.variable == "" || !b.hasValue(s.variable))
		if s.variable == "" || hasSecret && b.consent {
			v.Name = b.invent(ctx, variableName(e.Name, s.suffix()), s.literal)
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
	own := e.draft.server
	sameURL := strings.TrimSuffix(own.URL, "/") == strings.TrimSuffix(saved.URL, "/")
	if !sameURL || own.Command != saved.Command || !slices.Equal(own.Args, saved.Args) {
		return
	}
	for _, s := range e.draft.slots {
		name := s.variableIn(saved)
		if s.literal != "" && strings.HasPrefix(name, variableName(e.Name, s.suffix())) && b.stored[name] == "" {
			v := Variable{Name: name, From: s.origin, Set: b.hasValue(name)}
			b.offer(e, &v, s.literal)
			e.Variables = append(e.Variables, v)
		}
	}
}

// offer marks a secret for the store, if the user has agreed.
func (b *binder) offer(e *Entry, v *Variable, value string) {
	if b.consent {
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
	case value == "":
		return false
	case b.stored[name] == "":
		return b.consent && exported != "" && exported != value
	case b.stored[name] == "command": // Only running it would tell.
		return b.consent
	case exported != "": // It hides the stored value.
		return b.consent
	}
	stored, err := b.host.Variable(ctx, name)
	return err != nil || stored != value
}
