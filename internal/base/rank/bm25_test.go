package rank

import (
	"slices"
	"strings"
	"testing"
)

func TestSearchTools(t *testing.T) {
	connections := []string{"tracker", "files", "weather-eu"}
	tools := [][]Tool{{
		{Name: "create_issue_comment", Description: "Create a comment on an issue"},
		{Name: "create_issue", Description: "Create a new issue in a project"},
		{Name: "listIssues", Description: "List the issues of a project", ArgumentNames: []string{"assignee"}},
		{Name: "search", Description: "Search the workspace"},
	}, {
		{Name: "search", Description: "Search the workspace"},
		{Name: "remove_entry", Description: "Takes away a file"},
		{Name: "take_screenshot", Description: "Capture the page", ArgumentText: []string{"The JPEG quality"}},
		{Name: "query", Description: "Run queries. " + strings.Repeat("It returns many rows of a project. ", 30)},
	}, {
		{Name: "forecast", Description: "查询城市天气"},
		{Name: "air", Description: "今天的空气", Title: "Qualité de l'air"},
	}}
	var sets []*ToolSet
	for i, connection := range connections {
		sets = append(sets, NewToolSet(connection, tools[i]))
	}
	for query, want := range map[string]string{
		"create an issue":         "tracker/create_issue",
		"creating issue comments": "tracker/create_issue_comment",
		"LISTISSUES":              "tracker/listIssues",
		"project assignee":        "tracker/listIssues",
		"search":                  "tracker/search",
		"search files":            "files/search",
		"delete something":        "files/remove_entry",
		"screens":                 "files/take_screenshot",
		"shot":                    "files/take_screenshot",
		"the best jpeg":           "files/take_screenshot",
		"天气":                      "weather-eu/forecast",
		"qualite":                 "weather-eu/air",
		"zebra":                   "",
		" ":                       "",
	} {
		got := ""
		if hits := SearchTools(query, sets); len(hits) > 0 {
			got = connections[hits[0].Set] + "/" + tools[hits[0].Set][hits[0].Tool].Name
		}
		if got != want {
			t.Errorf("%q finds %q first, want %q", query, got, want)
		}
	}
}

func TestEachFormOfAWordFindsTheOthers(t *testing.T) {
	for _, group := range []string{"city cities", "movie movies", "cookie cookies", "query queries", "key keys", "series", "create creates creation", "run runs running", "tie ties", "copy copied"} {
		for inName := range strings.FieldsSeq(group) {
			set := NewToolSet("a", []Tool{{Name: "move_file"}, {Name: "list_" + inName}})
			for query := range strings.FieldsSeq(group) {
				if hits := SearchTools(query, []*ToolSet{set}); len(hits) != 1 || hits[0].Tool != 1 {
					t.Errorf("%q finds %v, want only list_%s", query, hits, inName)
				}
			}
		}
	}
}

func FuzzToolText(f *testing.F) {
	f.Add("getHTTPServer, v2 URLs", "http server")
	f.Add("Éa b—ç 天气x", "天气")
	f.Fuzz(func(t *testing.T, text, query string) {
		// The shortcut for plain words must agree with the general rule.
		var want []string
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }) {
			want = slices.AppendSeq(want, words(run))
		}
		if got, count := appendWords(nil, text); strings.TrimSuffix(string(got), " ") != strings.Join(want, " ") || count != len(want) {
			t.Errorf("got %q, want %q", got, want)
		}
		SearchTools(query, []*ToolSet{NewToolSet(text, []Tool{{Name: text}, {Description: text}})})
		described := []*ToolSet{NewToolSet("", []Tool{{Description: text}})}
		if len(want) > 0 && len(text) < 100 && len(SearchTools(text, described)) == 0 {
			t.Errorf("%q does not find a tool with that description", text)
		}
	})
}
