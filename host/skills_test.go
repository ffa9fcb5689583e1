package host_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	skillURI         = "skill://invoices/SKILL.md"
	skillText        = "---\r\nname: invoices\r\ndescription: >-\r\n  Reads\r\n  invoices\r\nmetadata: {since: 2026-01-02, level: 2}\r\n---\r\nBody\r\n"
	skillFrontmatter = `{"description":"Reads invoices","name":"invoices","metadata":{"since":"2026-01-02","level":2}}`
)

func skillEntry(text string) string {
	return fmt.Sprintf(`{"uri":%q,"frontmatter":%s,"resources":[{"uri":%[1]q,"digest":"sha256:%[3]x","size":%d}]}`,
		skillURI, skillFrontmatter, sha256.Sum256([]byte(text)), len(text))
}

func textMember(text string) string {
	quoted, _ := json.Marshal(text)
	return `"text":` + string(quoted)
}

func TestSkillIsVerified(t *testing.T) {
	t.Parallel()
	entry, retitled := skillEntry(skillText), strings.Replace(skillText, "Reads", "Pays ", 1)
	for name, c := range map[string]struct{ listed, byURI, body, skill, file, wantError string }{
		"by name":           {listed: entry, body: textMember(skillText), skill: "invoices"},
		"as a blob":         {listed: entry, body: `"blob":"` + base64.StdEncoding.EncodeToString([]byte(skillText)) + `"`, skill: skillURI, file: "SKILL.md"},
		"unlisted, by URI":  {byURI: entry, body: textMember(skillText), skill: skillURI},
		"other bytes":       {listed: entry, body: textMember(retitled), skill: "invoices", wantError: "digest"},
		"another size":      {listed: entry, body: textMember(skillText + "!"), skill: "invoices", wantError: "size"},
		"other frontmatter": {listed: skillEntry(retitled), body: textMember(retitled), skill: "invoices", wantError: "frontmatter"},
		"two bodies":        {listed: entry, body: textMember(skillText) + "," + textMember("other"), skill: "invoices", wantError: "either text or a blob"},
		"an unlisted file":  {listed: entry, skill: "invoices", file: "../other/SKILL.md", wantError: "does not list the file"},
		"no digests":        {listed: `{"uri":"` + skillURI + `","resources":"dynamic"}`, skill: skillURI, wantError: "cannot be verified"},
		"an unknown name":   {listed: entry, skill: "invoice", wantError: `has no skill "invoice"`},
	} {
		t.Run(name, func(t *testing.T) {
			w := primetest.New(t)
			results := map[string]string{"skills/list": `{"skills":[` + c.listed + `]}`}
			if c.byURI != "" {
				results["skills/get"] = `{"skill":` + c.byURI + `}`
			}
			if c.body != "" {
				results["resources/read"] = `{"contents":[{"uri":"other","text":"unchecked"},{"uri":"` + skillURI + `",` + c.body + `}]}`
			}
			server := w.AddHTTP("s", testserver.Script{Results: results})
			h := newHost(t, w)
			must(h.Skills(t.Context(), "s"))(t)
			server.WantCount("resources/read", 0)

			result, err := h.ReadSkill(t.Context(), "s", c.skill, c.file)
			if c.wantError == "" {
				primetest.Check(t, err)
				primetest.WantEqual(t, "the contents", gjson.GetBytes(result, "contents.#.uri").Raw, `["`+skillURI+`"]`)
			} else if e, _ := err.(*host.Error); e == nil || result != nil || !strings.Contains(e.Message, c.wantError) { //nolint:errorlint // It is not wrapped.
				t.Errorf("got %s, %v; want an error about %q", result, err, c.wantError)
			}
			if c.body == "" {
				server.WantCount("resources/read", 0)
			}
		})
	}
}
