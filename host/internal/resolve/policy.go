package resolve

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/program"
)

// A Policy says which tools of a connection may be seen and called. The zero
// value allows all.
type Policy struct {
	// allowLists must each match a tool. An empty one allows nothing.
	allowLists             [][]string
	denied, vouched, asked []string
	// ReadOnly, AskWrites and Pinned are as in an [Entry].
	ReadOnly, AskWrites, Pinned bool
	// profile names the profile that has narrowed the policy, if one has.
	profile string

	// Reviewed holds the tools that have been accepted. It is nil for a server in no file.
	Reviewed *review.File
	accepted *atomic.Pointer[review.Baseline]
}

func (p *Policy) narrow(by Entry) {
	if by.EnabledTools != nil {
		p.allowLists = append(p.allowLists, by.EnabledTools)
	}
	p.denied = slices.Concat(p.denied, by.DisabledTools)
	p.vouched = slices.Concat(p.vouched, by.ReadOnlyTools)
	p.asked = slices.Concat(p.asked, by.AskTools)
	p.ReadOnly, p.AskWrites, p.Pinned = p.ReadOnly || by.ReadOnly, p.AskWrites || by.AskWrites, p.Pinned || by.Pinned
}

// AllowsName applies the tool lists alone.
func (p *Policy) AllowsName(name string) bool {
	for _, list := range p.allowLists {
		if !anyMatches(list, name) {
			return false
		}
	}
	return !anyMatches(p.denied, name)
}

// Allows applies the whole policy. definition is nil for a tool that is not listed.
func (p *Policy) Allows(name string, definition json.RawMessage) bool {
	return p.AllowsName(name) && p.whyHeld(name, definition) == "" && (!p.ReadOnly || p.IsReadOnly(name, definition))
}

// IsReadOnly reports whether a tool counts as one that changes nothing.
func (p *Policy) IsReadOnly(name string, definition json.RawMessage) bool {
	if anyMatches(p.vouched, name) {
		return true
	}
	if !review.ClaimsReadOnly(definition) {
		return false
	}
	baseline, err := p.Baseline()
	return err == nil && !baseline.KnowsAsWriter(name)
}

// Asks reports whether each call of a tool needs a person's yes.
func (p *Policy) Asks(name string, definition json.RawMessage) bool {
	return anyMatches(p.asked, name) || (p.AskWrites && !p.IsReadOnly(name, definition))
}

// GoesByDefinition reports whether a decision on a tool depends on more than its name.
func (p *Policy) GoesByDefinition(name string) bool {
	return p.ReadOnly || p.AskWrites || p.Pinned || anyMatches(p.asked, name)
}

// whyHeld says why a tool has to be reviewed before it is used, or returns "".
func (p *Policy) whyHeld(name string, definition json.RawMessage) string {
	why := review.WhyHeld(definition, p.Pinned)
	if why == "" {
		return ""
	}
	if baseline, _ := p.Baseline(); baseline.Accepts(name, definition) {
		return ""
	}
	return why
}

// Instructions returns a server's instructions, or if they are held, the accepted ones.
func (p *Policy) Instructions(offered string) string {
	if review.WhyHeld(plainjson.Quote(offered), p.Pinned) == "" {
		return offered
	}
	baseline, _ := p.Baseline()
	return cmp.Or(baseline, &review.Baseline{}).Instructions
}

// Changes says how an offer differs from what has been accepted.
func (p *Policy) Changes(offer review.Offer) ([]review.Change, error) {
	baseline, err := p.Baseline()
	if err != nil || (baseline == nil && !p.Pinned) {
		return nil, err
	}
	return baseline.Changes(offer, p.Pinned), nil
}

// Baseline returns what has been accepted, or nil if the server has yet to be listed.
func (p *Policy) Baseline() (*review.Baseline, error) {
	if p.Reviewed == nil {
		return nil, nil
	}
	if baseline := p.accepted.Load(); baseline != nil {
		return baseline, nil
	}
	baseline, err := p.Reviewed.Read()
	p.accepted.Store(baseline)
	return baseline, err
}

// Unmatched returns the patterns of tools that match none of names. A profile's
// are left out, since one of them may be meant for many connections.
func (t *Target) Unmatched(names []string) []string {
	p := &t.Policy
	patterns := slices.Concat(slices.Concat(p.allowLists...), t.Entry.DisabledTools, p.vouched, p.asked)
	return slices.DeleteFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) })
	})
}

// allowedByBoth returns the members of each list that the other covers, which
// never allows more than either does. a is nil if it allows everything.
func allowedByBoth(a, b []string) []string {
	if a == nil {
		return b
	}
	both := []string{}
	for _, name := range slices.Concat(b, a) {
		if anyMatches(a, name) && anyMatches(b, name) && !slices.Contains(both, name) {
			both = append(both, name)
		}
	}
	return both
}

func anyMatches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// matches takes * for any run of characters. Nothing else is special, since a
// tool's name may hold any character.
func matches(pattern, name string) bool {
	prefix, pattern, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return prefix == name
	}
	name, ok := strings.CutPrefix(name, prefix)
	for ok {
		var part string
		part, pattern, hasStar = strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// CheckToolName refuses a tool that the tool lists exclude.
func (t *Target) CheckToolName(name string) error {
	if t.Policy.AllowsName(name) {
		return nil
	}
	if t.Policy.profile != "" && anyMatches(t.Policy.denied, name) && !anyMatches(t.Entry.DisabledTools, name) {
		return t.excluded(name, "is excluded by the profile "+t.Policy.profile)
	}
	return t.excluded(name, "is excluded by enabledTools or disabledTools")
}

// CheckTool refuses a tool that the policy excludes. readOnly narrows the policy
// for one call.
func (t *Target) CheckTool(name string, definition json.RawMessage, readOnly bool) error {
	if err := t.CheckToolName(name); err != nil {
		return err
	}
	p := &t.Policy
	held := p.whyHeld(name, definition)
	goesByHint := (p.ReadOnly || p.AskWrites || readOnly) && review.ClaimsReadOnly(definition) && !anyMatches(p.vouched, name)
	if held != "" || goesByHint {
		if _, err := p.Baseline(); err != nil {
			return failure.From(err).In(t.ID, failure.StepSettings)
		}
	}
	switch {
	case held != "" && t.OneOff:
		return t.excluded(name, "is held, because "+held).WithHint("Add the server, and then review it.")
	case held != "":
		return t.excluded(name, "is held until it is reviewed, because "+held).WithHint("").Advise(failure.Review)
	case !p.ReadOnly && !readOnly, p.IsReadOnly(name, definition):
		return nil
	case goesByHint:
		return t.excluded(name, "has begun to call itself read-only, and counts as a write until that is reviewed").WithHint("").Advise(failure.Review)
	case t.Entry.ReadOnly:
		return t.excluded(name, "is excluded by readOnly, because the server does not mark it read-only")
	case p.ReadOnly:
		return t.excluded(name, "is excluded by the read-only profile "+p.profile+", because the server does not mark it read-only")
	}
	return t.excluded(name, "is not marked read-only by its server").WithHint("")
}

func (t *Target) excluded(tool, why string) *failure.Error {
	return failure.New(failure.Excluded, "the tool %q %s", tool, why).In(t.ID, failure.StepSettings).
		WithHint(`Run "%s" to see the tools that its settings allow.`, program.Command("tools", t.ID))
}
