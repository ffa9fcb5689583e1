package resolve

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichProfileApplies(t *testing.T) {
	root := RealPath(t.TempDir())
	profiles := strings.ReplaceAll(`{"version":1,"profiles":{
		"work":{"dirs":["ROOT/work"]}, // Comments are fine.
		"inner":{"dirs":["ROOT/work/inner/"]},
		"named":{}}}`, "ROOT", filepath.ToSlash(root))
	for _, test := range []struct{ dir, chosen, variable, want string }{
		{dir: "elsewhere"},
		{dir: "workshop"},
		{dir: "work", want: "work"},
		{dir: "work/a/b", want: "work"},
		{dir: "work/inner/a", want: "inner"},
		{dir: "work", variable: "named", want: "named"},
		{dir: "work", variable: "named", chosen: "inner", want: "inner"},
		{dir: "work", variable: "worc", want: `there is no profile "worc"`},
	} {
		v := viewOf(t, map[string]string{"mcp-host/profiles.json": profiles}, ProfileVariable+"="+test.variable)
		v.Dir, v.Profile = filepath.Join(root, test.dir), test.chosen
		profile, err := v.ActiveProfile()
		got := fmt.Sprint(err)
		if err == nil {
			got = profile.Name
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestWhatAProfileLeaves(t *testing.T) {
	for rules, want := range map[string]string{
		``:                                   "db/read db/write db2/read db2/write mail/read",
		`"only":[]`:                          "",
		`"only":["db"]`:                      "db/read db/write",
		`"only":["db*"],"except":["db"]`:     "db2/read db2/write",
		`"disabledTools":["db/w*","*/read"]`: "db2/write",
		`"readOnly":true`:                    "db/read",
	} {
		v := viewOf(t, map[string]string{
			"settings.json":          `{"mcpServers":{"db":{"command":"x","readOnlyTools":["read"]},"db2":{"command":"x"},"mail":{"command":"x","enabledTools":["read"]}}}`,
			"mcp-host/profiles.json": `{"profiles":{"p":{` + rules + `}}}`,
		}, ProfileVariable+"=p")
		targets, err := v.All()
		var left []string
		for _, target := range targets {
			for _, tool := range []string{"read", "write"} {
				if target.Policy.Allows(tool, []byte("{}")) {
					left = append(left, target.ID+"/"+tool)
				}
			}
		}
		if got := strings.Join(left, " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", rules, got, err)
		}
	}
}

func TestADamagedProfileOffersNothing(t *testing.T) {
	for _, content := range []string{
		``, `{`, `[]`, `{"profiles":[]}`, `{"profile":{}}`, `{"version":2}`, `{"profiles":{"p":[]}}`, `{"profiles":{"p":{"only":"db"}}}`,
		`{"profiles":{"p":{"read_only":true}}}`, `{"profiles":{"p":{"disabledTools":["write"]}}}`, `{"profiles":{"p":{"dirs":["work"]}}}`,
		`{"profiles":{"p":{"except":["db,mail"]}}}`, `{"profiles":{"p":{"dirs":["~/work/*"]}}}`, `{"profiles":{"p":{"readOnly":true},"p":{}}}`,
	} {
		v := viewOf(t, map[string]string{"settings.json": `{"mcpServers":{"db":{"command":"x"}}}`, "mcp-host/profiles.json": content})
		if _, err := v.Find("db"); err == nil || !strings.Contains(err.Error(), "profiles.json") {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func FuzzProfiles(f *testing.F) {
	f.Add(`{"profiles":{"p":{"only":["a*"],"dirs":["~/w"],"disabledTools":["a/b"]}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		v := viewOf(t, map[string]string{"settings.json": `{"mcpServers":{"a":{"command":"x","disabledTools":["b"]}}}`, "mcp-host/profiles.json": content}, ProfileVariable+"=p")
		if target, err := v.Resolve("a"); err == nil && target.Policy.AllowsName("b") {
			t.Error("a profile widened the policy")
		}
	})
}
