package resolve

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/program"
)

// A Policy says which tools of a connection may be seen and called. The zero
// value allows all.
type Policy struct {
	// allowLists must each match a tool. An empty one allows nothing.
	allowLists [][]string
	denied     []string
	// ReadOnly allows only tools that their server marks readOnlyHint.
	ReadOnly bool
}

func (p *Policy) narrow(by Entry) {
	if by.EnabledTools != nil {
		p.allowLists = append(p.allowLists, by.EnabledTools)
	}
	p.denied = slices.Concat(p.denied, by.DisabledTools)
	p.ReadOnly = p.ReadOnly || by.ReadOnly
}

// AllowsName applies the tool lists alone.
func (p *Policy) AllowsName(name string) bool {
	matchesName := func(pattern string) bool { return matches(pattern, name) }
	for _, list := range p.allowLists {
		if !slices.ContainsFunc(list, matchesName) {
			return false
		}
	}
	return !slices.ContainsFunc(p.denied, matchesName)
}

// Allows applies the whole policy. definition is nil for a tool that is not listed.
func (p *Policy) Allows(name string, definition json.RawMessage) bool {
	return p.AllowsName(name) && (!p.ReadOnly || IsReadOnly(definition))
}

// Unmatched returns the patterns in the tool lists that match none of names.
func (p *Policy) Unmatched(names []string) []string {
	return slices.DeleteFunc(slices.Concat(slices.Concat(p.allowLists...), p.denied), func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) })
	})
}

// allowedByBoth returns the members of each list that the other covers, which
// never allows more than either does. a is nil if it allows everything.
func allowedByBoth(a, b []string) []string {
	if a == nil {
		return b
	}
	covers := func(list []string, name string) bool {
		return slices.ContainsFunc(list, func(pattern string) bool { return matches(pattern, name) })
	}
	both := []string{}
	for _, name := range slices.Concat(b, a) {
		if covers(a, name) && covers(b, name) && !slices.Contains(both, name) {
			both = append(both, name)
		}
	}
	return both
}

// IsReadOnly reports whether a tool's server says that it changes nothing.
func IsReadOnly(definition json.RawMessage) bool {
	return gjson.GetBytes(definition, "annotations.readOnlyHint").Type == gjson.True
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
	return t.excluded(name, "is excluded by enabledTools or disabledTools")
}

// CheckTool refuses a tool that the policy excludes. readOnly narrows the policy
// for one call.
func (t *Target) CheckTool(name string, definition json.RawMessage, readOnly bool) error {
	if err := t.CheckToolName(name); err != nil {
		return err
	}
	switch {
	case IsReadOnly(definition):
		return nil
	case t.Policy.ReadOnly:
		return t.excluded(name, "is excluded by readOnly, because the server does not mark it read-only")
	case readOnly:
		return t.excluded(name, "is not marked read-only by its server").WithHint("")
	}
	return nil
}

func (t *Target) excluded(tool, why string) *failure.Error {
	return failure.New(failure.Excluded, "the tool %q %s", tool, why).In(t.ID, failure.StepSettings).
		WithHint(`Run "%s" to see the tools that its settings allow.`, program.Command("tools", t.ID))
}
