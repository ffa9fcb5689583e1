package rank

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/base/camel"
)

func TestEverydayWordsFindATool(t *testing.T) {
	tools := []Tool{
		{Name: "git_commit", Description: "Records changes to the repository"},
		{Name: "git_log", Description: "Shows the commit logs"},
		{Name: "browser_click", Description: "Perform click on a web page"},
		{Name: "browser_hover", Description: "Hover over an element on the page"},
		{Name: "fetch", Description: "Fetches a URL from the internet and extracts its contents as markdown"},
		{Name: "convert_time", Description: "Convert time between timezones"},
		{Name: "convert_to_markdown", Description: "Convert a resource described by an http:, file: or data: URI to markdown"},
		{Name: "remove_label"},
		{Name: "delete_label"},
		{Name: "delete_invoice"},
		{Name: "create_invoice"},
		{Name: "list_invoices"},
		{Name: "create_pull_request"},
		{Name: "keyvault_status"},
		{Name: "manage_node", Description: "Operates on a node", Choices: []string{"cordon", "drain"}},
		{Name: "list_nodes", Description: "List the nodes"},
		{Name: "tianqi", Description: "查询天气"},
	}
	sets := []*ToolSet{NewToolSet("all", tools)}
	for query, want := range map[string]string{
		"commit history":                "git_log",
		"commit my work":                "git_commit",
		"download a web page":           "fetch",
		"convert word document to text": "convert_to_markdown",
		"delete a label":                "delete_label",
		"remove a label":                "remove_label",
		"get rid of a bill":             "delete_invoice",
		"make a bill":                   "create_invoice",
		"which bills are unpaid":        "list_invoices",
		"invoice":                       "list_invoices",
		"PR":                            "create_pull_request",
		"key vault":                     "keyvault_status",
		"drain a node":                  "manage_node",
		"weather":                       "tianqi",
	} {
		if hits := SearchTools(query, sets); len(hits) == 0 || tools[hits[0].Tool].Name != want {
			t.Errorf("%q finds %v, want %s first", query, hits, want)
		}
	}
}

func TestARealWordOutranksARareSynonym(t *testing.T) {
	tools := []Tool{{Name: "a", Description: "A directory"}}
	for range 20 {
		tools = append(tools, Tool{Name: "b", Description: "A folder"})
	}
	if hits := SearchTools("folder", []*ToolSet{NewToolSet("", tools)}); len(hits) != len(tools) || hits[len(hits)-1].Tool != 0 {
		t.Errorf("got %v, want the directory last", hits)
	}
}

// The parser trusts the file, so this is where a slip in it shows.
func TestEachEntryOfTheVocabularyCanMatch(t *testing.T) {
	for line := range strings.Lines(vocabularyText) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		for _, mark := range []string{"@read ", "@change ", "@remove "} {
			line = strings.TrimPrefix(line, mark)
		}
		for entry := range strings.SplitSeq(strings.Replace(line, " > ", ", ", 1), ", ") {
			split := slices.Collect(camel.Words(entry))
			isAsWritten := strings.ToLower(strings.Join(split, " ")) == entry || !isASCII(entry)
			if len(split) == 0 || len(split) > longestPhrase || !isAsWritten {
				t.Errorf("%q is not one to %d words in lower case", entry, longestPhrase)
			}
		}
	}
}

func BenchmarkParseVocabulary(b *testing.B) {
	for b.Loop() {
		parseVocabulary(vocabularyText)
	}
}

func BenchmarkSearchTools(b *testing.B) {
	var all []Tool
	for _, document := range tools(10_000) {
		all = append(all, Tool{Name: document.Name, Description: document.Text})
	}
	var sets []*ToolSet
	for part := range slices.Chunk(all, 100) {
		sets = append(sets, NewToolSet(fmt.Sprint(len(sets)), part))
	}
	for b.Loop() {
		SearchTools("search the documents of a workspace", sets)
	}
}
