package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func ids(entries []*Entry) []string {
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return ids
}

func TestSearchFindsWhatPeopleMean(t *testing.T) {
	c := Load(nil)
	for _, test := range []struct {
		query, want string
		within      int
	}{
		{"jira", "atlassian", 1},
		{"pull requests", "github", 1},
		{"payments", "stripe", 3},
		{"notion", "notion", 1},
		{"not", "notion", 1},
		{"lin", "linear", 1},
		{"GitHub", "github", 1},
		{"git", "git", 1},
		{"aws", "aws-core", 1},
		{"hugging face", "huggingface-skills", 1},
		{"confluence pages", "atlassian", 1},
		{"merge request", "gitlab", 1},
		{"issue tracker", "linear", 2},
		{"error tracking", "sentry", 1},
		{"postgres", "supabase", 5},
		{"postgres", "neon", 5},
		{"email", "gmail", 5},
		{"send a message to my team", "slack", 5},
		{"calendar", "google-calendar", 2},
		{"spreadsheet", "google-sheets", 2},
		{"crm", "salesforce", 5},
		{"crm", "hubspot", 5},
		{"feature flags", "launchdarkly", 3},
		{"on-call", "pagerduty", 3},
		{"web search", "exa", 5},
		{"browser automation", "playwright", 2},
		{"meeting notes", "granola", 5},
		{"library documentation", "context7", 3},
		{"book flights", "kiwi", 1},
		{"translate", "deepl", 1},
		{"e-signature", "docusign", 2},
		{"data warehouse", "snowflake", 5},
		{"deploy", "vercel", 5},
		{"stock prices", "alpha-vantage", 1},
		{"twitter", "x", 1},
	} {
		found := ids(c.Search(test.query))
		if top := found[:min(test.within, len(found))]; !slices.Contains(top, test.want) {
			t.Errorf("%q: want %s in the first %d of %q", test.query, test.want, test.within, found[:min(10, len(found))])
		}
	}
}

func TestEveryServiceIsFirstForItsOwnNames(t *testing.T) {
	c := Load(nil)
	for _, e := range c.Entries() {
		for _, name := range append([]string{e.ID, e.Label}, e.Aliases...) {
			if first := c.Search(name)[0]; first != e {
				t.Errorf("%q finds %s before %s", name, first.ID, e.ID)
			}
		}
	}
}

func TestSearchFindsASubstringOfAnyField(t *testing.T) {
	c := Load(nil)
	for _, e := range c.Entries() {
		for _, field := range append([]string{e.ID, e.Label, e.Description, e.Category, e.Publisher, e.DocsURL}, e.Aliases...) {
			if len(field) < 3 {
				continue
			}
			if query := strings.ToUpper(field[1 : len(field)-1]); !slices.Contains(c.Search(query), e) {
				t.Errorf("%q does not find %s", query, e.ID)
			}
		}
	}
}

func BenchmarkSearchTenCatalogs(b *testing.B) {
	var entries []*Entry
	for i := range 10 {
		for _, e := range bundledEntries() {
			clone := *e
			clone.ID = fmt.Sprint(e.ID, "-", i)
			entries = append(entries, &clone)
		}
	}
	c := newCatalog(entries)
	c.index()
	for _, query := range []string{"s", "jira", "pull requests", "search the web for documents"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				c.Search(query)
			}
		})
	}
}

func BenchmarkFirstUse(b *testing.B) {
	for _, use := range []struct {
		name string
		run  func()
	}{
		{"name of a user's server", func() { Bundled("my-server") }},
		{"one service", func() { Bundled("notion") }},
		{"all services", func() { Load(nil) }},
		{"all services and a search", func() { Load(nil).Search("jira") }},
	} {
		b.Run(use.name, func(b *testing.B) {
			for b.Loop() {
				parsedBundled.Clear()
				lastLoaded.Store(nil)
				use.run()
			}
		})
	}
}
