package rank

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func names(docs []Document, query string) []string {
	var found []string
	for _, hit := range NewIndex(docs).Search(query) {
		found = append(found, docs[hit.Index].Name)
	}
	return found
}

func TestSearchOrder(t *testing.T) {
	docs := []Document{
		{Name: "get_issue_comment", Text: "Get one comment of an issue. See get_issue."},
		{Name: "get_issue", Text: "Fetch a ticket"},
		{Name: "getIssue"},
		{Name: "find", Text: "Search the documents of a workspace"},
		{Name: "parseHTTPResponse"},
		{Name: "listURLs"},
		{Name: "run_query", Titles: []string{"SQL console"}},
		{Name: "order", Text: "Commander un café à la Straße"},
		{Name: "zh", Text: "搜索工作区的文档"},
		{Name: "ru", Text: "Поиск документов"},
		{Name: "lang", Keywords: []string{"c++"}, Extra: []string{"https://docs.example/manual"}},
	}
	for query, want := range map[string][]string{
		"get_issue":                  {"get_issue", "getIssue", "get_issue_comment"},
		"getIssue":                   {"getIssue", "get_issue", "get_issue_comment"},
		"issue comments":             {"get_issue_comment", "get_issue", "getIssue"},
		"search workspace documents": {"find"},
		"the unheard-of workspaces":  {"find"},
		"  WORKSP ":                  {"find"},
		"orkspac":                    {"find"},
		"responses http":             {"parseHTTPResponse"},
		"url zzz":                    {"listURLs"},
		"queries":                    {"run_query"},
		"sql console":                {"run_query"},
		"cafe":                       {"order"},
		"CAFE\u0301":                 {"order"},
		"文档搜索":                       {"zh"},
		"ПОИСК":                      {"ru"},
		"++":                         {"lang"},
		"example/man":                {"lang"},
		"manual zzz":                 nil,
		" \t":                        nil,
	} {
		if got := names(docs, query); !slices.Equal(got, want) {
			t.Errorf("Search(%q) = %q, want %q", query, got, want)
		}
	}
}

func TestPluralsMatchBothWays(t *testing.T) {
	for one, many := range map[string]string{
		"issue": "issues", "query": "queries", "branch": "branches", "cache": "caches", "box": "boxes",
		"status": "statuses", "address": "addresses", "alias": "aliases", "database": "databases",
		"key": "keys", "id": "ids", "api": "apis", "movie": "movies", "case": "cases", "bus": "buses",
	} {
		for text, query := range map[string]string{one: many, many: one} {
			if len(names([]Document{{Name: "x", Text: text}}, query)) != 1 {
				t.Errorf("%q does not find %q", query, text)
			}
		}
	}
}

func TestTiesKeepTheirOrder(t *testing.T) {
	docs := make([]Document, 100)
	for i := range docs {
		docs[i] = Document{Name: "same", Text: "equal words"}
	}
	hits := NewIndex(docs).Search("words")
	if len(hits) != len(docs) || !slices.IsSortedFunc(hits, func(a, b Hit) int { return a.Index - b.Index }) {
		t.Errorf("hits = %v", hits)
	}
}

func TestScoresDoNotDependOnTheIndex(t *testing.T) {
	docs := tools(300)
	hits := NewIndex(docs).Search("list open issue")
	if len(hits) == 0 {
		t.Fatal("no hits")
	}
	for _, hit := range hits {
		alone := NewIndex(docs[hit.Index : hit.Index+1]).Search("list open issue")
		if len(alone) != 1 || alone[0].Score != hit.Score {
			t.Fatalf("%s scores %v among others and %v alone", docs[hit.Index].Name, hit.Score, alone)
		}
	}
}

func TestAnySubstringIsFoundAndAnExactNameIsFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("abAB_-. 1éÉßΣςİı文\u0301😀")
	text := func() string {
		runes := make([]rune, 1+random.IntN(12))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	docs := make([]Document, 200)
	for i := range docs {
		docs[i] = Document{fmt.Sprint("n", text(), i), []string{text()}, []string{text()}, text(), []string{text()}}
	}
	index := NewIndex(docs)
	for i, d := range docs {
		if hits := index.Search(d.Name); hits[0].Index != i {
			t.Errorf("%q is not first for its own name", d.Name)
		}
		for _, field := range []string{d.Name, d.Titles[0], d.Keywords[0], d.Text, d.Extra[0]} {
			runes := []rune(field)
			from := random.IntN(len(runes))
			query := strings.ToUpper(string(runes[from : from+1+random.IntN(len(runes)-from)]))
			found := slices.ContainsFunc(index.Search(query), func(h Hit) bool { return h.Index == i })
			if !found && strings.TrimSpace(query) != "" {
				t.Errorf("%q does not find %q", query, field)
			}
		}
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"linear", "notion", "git", "github", "gitlab", "create_issue", "create_issue_comment", "x"}
	for name, want := range map[string]string{
		"notoin": "notion", "Linear": "linear", "liner": "linear", "gihtub": "github", "gti": "git",
		"createIssue": "create_issue", "craete_isue": "create_issue", "issue": "create_issue",
		"delete_issue": "", "stripe": "", "y": "", "": "", "--": "",
	} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

// tools makes n tools whose 40-word descriptions share a small vocabulary, so
// that most of them match most queries.
func tools(n int) []Document {
	vocabulary := strings.Fields(`list get create update delete search open close merge assign issue issues
		project comment user team page document workspace file folder branch release label message channel
		the a of in with by returns optional filter sorted given identifier cursor results permission`)
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(count int, separator string) string {
		picked := make([]string, count)
		for i := range picked {
			picked[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return strings.Join(picked, separator)
	}
	docs := make([]Document, n)
	for i := range docs {
		docs[i] = Document{Name: fmt.Sprint(pick(3, "_"), "_", i), Text: pick(40, " ")}
	}
	return docs
}

func BenchmarkSearch10000Tools(b *testing.B) {
	index := NewIndex(tools(10_000))
	for _, query := range []string{"s", "issues", "search the documents of a workspace", "absent"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				index.Search(query)
			}
		})
	}
}

func BenchmarkIndex10000Tools(b *testing.B) {
	docs := tools(10_000)
	for b.Loop() {
		NewIndex(docs)
	}
}

func TestNearestCommand(t *testing.T) {
	for word, want := range map[string]string{"lsit": "list", "LIST": "list", "desc": "describe", "logn": "login", "gte": "get", "x": "", "banana": "", "": ""} {
		if got := Nearest(word, []string{"list", "get", "login", "logout", "describe"}); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
