package resolve

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzPattern(f *testing.F) {
	for _, seed := range [][2]string{
		{"write_*", "write_file"}, {"write_*", "rewrite_file"}, {"*", ""}, {"a*a", "a"}, {"*_*_x", "a_b_x_x"},
		{"get?", "gets"}, {"[a]", "[a]"}, {"a**b", "ab"}, {"ab*bc", "abc"}, {"*/list", "a/b/list"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		oracle, err := regexp.Compile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `\z`)
		if err != nil || strings.ToValidUTF8(name, "") != name {
			return
		}
		if got, want := matches(pattern, name), oracle.MatchString(name); got != want {
			t.Errorf("%q matches %q: got %v", pattern, name, got)
		}
	})
}

func TestEveryAllowListHasToMatch(t *testing.T) {
	var policy Policy
	policy.narrow(Entry{EnabledTools: []string{"get_*"}})
	policy.narrow(Entry{EnabledTools: []string{"*_issue"}, DisabledTools: []string{"*secret*"}})
	for name, want := range map[string]bool{"get_issue": true, "get_user": false, "put_issue": false, "get_secret_issue": false} {
		if policy.AllowsName(name) != want {
			t.Errorf("%s: want allowed to be %v", name, want)
		}
	}
}
