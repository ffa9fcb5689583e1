package importer

import (
	"path"
	"slices"
	"strings"
)

// An effect is what a rule does to the tools that it matches.
type effect int

const (
	allow effect = iota
	ask
	deny
)

// A rule is one of a client's permission rules, as it bears on one server.
type rule struct {
	// tool is a pattern, in which * matches any run of characters.
	tool   string
	effect effect
	// general is set if the rule does not name the server.
	general bool
}

// restrictions are what a client's settings outside an entry say of its server.
type restrictions struct {
	switchedOff bool
	// only is nil if any tool may be used.
	only          []string
	denied, asked []string
	// asksByHabit is set if the client asks before any tool of any server.
	asksByHabit bool
}

// narrow applies one list of rules, in which a later rule overrides an earlier.
// Where prime's lists cannot say the same, they say something stricter.
func (r *restrictions) narrow(rules []rule) {
	var only, asked []string
	asksByHabit := false
	for _, rule := range rules {
		switch all := rule.tool == "*"; {
		case all && rule.effect == deny:
			only = []string{}
		case rule.effect == deny:
			r.denied = append(r.denied, rule.tool)
		case all && rule.effect == allow:
			only, asksByHabit = nil, false
			asked = slices.DeleteFunc(asked, func(tool string) bool { return tool == "*" })
		case all && rule.general:
			only, asksByHabit = nil, true
		case all:
			only, asked = nil, append(asked, "*")
		default:
			if only != nil {
				only = append(only, rule.tool)
			}
			if rule.effect == ask {
				asked = append(asked, rule.tool)
			}
		}
	}
	r.only, r.asked = allowedByBoth(r.only, only), append(r.asked, asked...)
	r.asksByHabit = r.asksByHabit || asksByHabit
	r.switchedOff = r.switchedOff || (r.only != nil && len(r.only) == 0)
}

// allowedByBoth keeps the patterns of each list that the other covers. A nil list allows all.
func allowedByBoth(a, b []string) []string {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := []string{}
	for _, pattern := range slices.Concat(a, b) {
		if covers(a, pattern) && covers(b, pattern) && !slices.Contains(both, pattern) {
			both = append(both, pattern)
		}
	}
	return both
}

func covers(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == name
	})
}

// ruleFor reads a pattern for the names that a client gives tools, which for this
// server begin with prefix. It returns no rule if none of those could match.
func ruleFor(prefix, pattern string, effect effect) []rule {
	if effect != allow {
		pattern = strings.ReplaceAll(pattern, "?", "*") // prime has no pattern for one character.
	}
	if tool, isOwn := strings.CutPrefix(pattern, prefix); isOwn && tool != "" {
		return []rule{{tool: tool, effect: effect}}
	}
	start, end, isGlob := strings.Cut(pattern, "*")
	if !isGlob || !strings.HasPrefix(prefix, start) {
		return nil
	}
	tool := "*"
	if strings.Trim(end, "_*") != "" {
		tool += strings.TrimPrefix(end, "_")
	}
	return []rule{{tool: tool, effect: effect, general: start == ""}}
}
