package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const nativeSample = `{
  "id": "birch",
  "label": "Birch",
  "keywords": ["forestry"],
  "transport": {"plugin": "streamable-http", "options": {"url": "http://127.0.0.1:9/mcp"}},
  "auth": {"plugin": "keyfile", "options": {"serial": 9007199254740993}}
}`

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "services.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// edit replaces each old text, which must be there, with its new one.
func edit(t *testing.T, text string, oldNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("the sample has no %s", oldNew[i])
		}
		text = strings.ReplaceAll(text, oldNew[i], oldNew[i+1])
	}
	return text
}

func loadBirch(t *testing.T, text string) *Entry {
	t.Helper()
	c := Load([]string{write(t, text)})
	e, ok := c.Lookup("birch")
	if !ok || len(c.Problems()) > 0 {
		t.Fatalf("birch was not loaded: %v", c.Problems())
	}
	return e
}

func wantSkipped(t *testing.T, path, cause string) {
	t.Helper()
	c := Load([]string{path})
	problems := fmt.Sprint(c.Problems())
	if len(c.Problems()) != 1 || !strings.Contains(problems, path) || !strings.Contains(problems, cause) {
		t.Errorf("problems = %s, want %q", problems, cause)
	}
	if got, want := len(c.Entries()), len(bundledEntries()); got != want {
		t.Errorf("%s: %d entries, want only the %d bundled", cause, got, want)
	}
}

func list(entries ...string) string {
	return `{"version": 1, "services": [` + strings.Join(entries, ",") + `]}`
}

func TestLoadReadsOurFormat(t *testing.T) {
	for _, text := range []string{
		nativeSample,
		list(nativeSample),
		"\uFEFF// mine\r\n" + edit(t, nativeSample, `["forestry"]`, `["forestry",], "setup": null`, "\n", "\r\n"),
	} {
		e := loadBirch(t, text)
		if !e.Local || e.Auth.Plugin != "keyfile" || string(e.Auth.Options) != `{"serial":9007199254740993}` {
			t.Errorf("got %+v with auth %s", e, e.Auth)
		}
		if found := Load([]string{write(t, text)}).Search("forestry"); len(found) != 1 || found[0].ID != "birch" {
			t.Errorf("search found %q", ids(found))
		}
	}
}

func TestAPluginsSourceAndKeepAliveSurviveFilling(t *testing.T) {
	sum := strings.Repeat("aB", 32)
	e := loadBirch(t, edit(t, nativeSample,
		`"keyfile"`, `"keyfile", "source": "https://birch.example/\u001b[2Jkeyfile", "sha256": "`+sum+`"`,
		`"keywords"`, `"keepAlive": true, "keywords"`))
	filled, err := e.Fill(nil)
	if err != nil {
		t.Fatal(err)
	}
	if !filled.KeepAlive || filled.Auth.Source != "https://birch.example/keyfile" || filled.Auth.SHA256 != sum {
		t.Errorf("got %+v with auth %+v", filled, filled.Auth)
	}
}

func TestACommandAlwaysNeedsConfirming(t *testing.T) {
	e := loadBirch(t, `{"id": "birch", "label": "Birch", "transport": {"plugin": "stdio", "options": {"command": "birch"}}}`)
	if e.Setup == nil || e.Setup.Kind != StdioAdapter {
		t.Errorf("setup = %+v", e.Setup)
	}
}

func TestLoadSkipsABadFileWhole(t *testing.T) {
	withSetup := func(fields string) []string {
		return []string{`"keywords"`, `"setup": {"kind": "tenant-url", "reason": "Why.", "fields": [` + fields + `]}, "keywords"`, "/mcp", "/{team}"}
	}
	for cause, oldNew := range map[string][]string{
		`line 4, column 3: expected ',' or '}'`:                     {`"Birch",`, `"Birch"`},
		`line 2, column 9: id is "notion", a bundled service`:       {`"birch"`, `"notion"`},
		`line 2, column 9: id must be 1 to 64`:                      {`"birch"`, `"../Birch"`},
		`line 1, column 1: label must give`:                         {`"label": "Birch",`, ``},
		`line 4, column 16: keywords.0 must be a string`:            {`"forestry"`, `7`},
		`keyword is not a known key; did you mean "keywords"?`:      {`"keywords"`, `"keyword"`},
		`Verified is not a known key`:                               {`"label"`, `"Verified": true, "label"`},
		`verified cannot be claimed`:                                {`"label"`, `"verified": true, "label"`},
		`id is given twice`:                                         {`"label"`, `"id": "linear", "label"`},
		`transport.plugin must name`:                                {`"streamable-http"`, `""`},
		`auth.sha256 must be 64 hexadecimal digits`:                 {`"keyfile"`, `"keyfile", "sha256": "abc"`},
		`auth.plugin must name`:                                     {`"keyfile"`, `""`},
		`auth.options must be an object`:                            {`{"serial": 9007199254740993}`, `[]`},
		`line 5, column 65: transport.options.url must use https`:   {`127.0.0.1:9`, `birch.example`},
		`url must not hold a user name`:                             {`127.0.0.1:9`, `me:hunter2@localhost`},
		`url has a {placeholder} that is not in setup.fields`:       withSetup(``),
		`setup.fields.0.id is unused`:                               withSetup(`{"id": "org", "label": "Org"}`),
		`setup.fields.0.label must say`:                             withSetup(`{"id": "team"}`),
		`setup.fields.1.id repeats`:                                 withSetup(`{"id": "team", "label": "A"}, {"id": "team", "label": "B"}`),
		`setup.fields.0.optional cannot be set for a part of a URL`: withSetup(`{"id": "team", "label": "A", "optional": true}`),
		`setup.fields.0.secret cannot be set for a part of a URL`:   withSetup(`{"id": "team", "label": "A", "secret": true}`),
		`setup.kind must be one of`:                                 {`"label"`, `"setup": {}, "label"`},
		`transport.options.command must name`:                       {`"streamable-http"`, `"stdio"`},
	} {
		wantSkipped(t, write(t, edit(t, nativeSample, oldNew...)), cause)
	}
	wantSkipped(t, write(t, list(nativeSample, `{"id": "elm"}`)), "line 7, column 3: services.1.label must give")
	wantSkipped(t, write(t, list(nativeSample, nativeSample)), `services.1 repeats the id "birch"`)
	wantSkipped(t, write(t, "\uFEFF/* é */ "+`{"version": 2, "services": []}`), "line 1, column 21: version must be the number 1")
	wantSkipped(t, write(t, `{"version": 1}`), "services must be a list")
	wantSkipped(t, write(t, " \n"), "the file is empty")
	wantSkipped(t, filepath.Join(t.TempDir(), "absent.json"), "does not exist")
	wantSkipped(t, t.TempDir(), "not a regular file")
}

func TestTheFirstFileToDefineAnIDWins(t *testing.T) {
	first := write(t, nativeSample)
	second := write(t, list(edit(t, nativeSample, "Birch", "Late"), edit(t, nativeSample, "birch", "elm")))
	c := Load([]string{write(t, "{"), first, first, second})
	birch, _ := c.Lookup("birch")
	if _, ok := c.Lookup("elm"); !ok || birch.Label != "Birch" {
		t.Errorf("elm loaded: %v; birch is %q", ok, birch.Label)
	}
	if problems := c.Problems(); len(problems) != 2 || !strings.Contains(problems[1].Error(), "already defined in "+first) {
		t.Errorf("problems = %v", problems)
	}
}

func TestLoadFollowsTheFilesBytes(t *testing.T) {
	paths := []string{write(t, nativeSample), write(t, "{"), filepath.Join(t.TempDir(), "absent.json")}
	if before := Load(paths); Load(paths) != before {
		t.Error("unchanged files gave a new catalog")
	}
	if err := os.WriteFile(paths[0], []byte(edit(t, nativeSample, "Birch", "Larch")), 0o600); err != nil {
		t.Fatal(err)
	}
	if e, _ := Load(paths).Lookup("birch"); e.Label != "Larch" {
		t.Errorf("label = %q after an edit of the same length", e.Label)
	}
}

func TestCaution(t *testing.T) {
	const never = "Unverified: this endpoint comes from public catalogs and was never contacted."
	two := []string{"a/b", "c/d"}
	for want, e := range map[string]Entry{
		"":    {Verified: true, Sources: two[:1]},
		never: {Sources: two},
		never + " Only one source lists it (a/b).":                               {Sources: two[:1]},
		never + " Its sources disagree. One gives /sse.":                         {Sources: two, Conflict: "One gives /sse."},
		"Unverified: this entry comes from your own catalog file.":               {Local: true, Sources: two},
		"Unverified: this command comes from public catalogs and was never run.": {Transport: Binding{Plugin: "stdio"}},
	} {
		if got := e.Caution(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
