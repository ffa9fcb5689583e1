package conn

import (
	"fmt"
	"testing"

	"github.com/prime-mcp/prime/internal/contract/launch"
)

func TestAddingAPage(t *testing.T) {
	for page, want := range map[string]string{
		`{"tools":[{"name":"a"},{"name":"b"}]}`:  "[a b] 0 warnings",
		`{"tools":[{"name":"a"},{"name":"a"}]}`:  "[a] 0 warnings",
		`{"tools":[{"title":"a"},{"name":"b"}]}`: "[b] 1 warnings",
		`{"tools":null}`:                         "[] 0 warnings",
		`{"tools":{}}`:                           `the server's reply to tools/list has no "tools" array`,
		`{}`:                                     `the server's reply to tools/list has no "tools" array`,
	} {
		p, warnings := &pages{Collection: tools, seen: map[string]bool{}}, 0
		err := p.add(&launch.Reply{Result: []byte(page)}, func(string) { warnings++ })
		got := fmt.Sprint(p.keys, warnings, " warnings")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s", page, got)
		}
	}
}

func TestWithDefaults(t *testing.T) {
	const schema = `{"properties":{"a":{"default":9007199254740993},"b":{}}}`
	for content, want := range map[string]string{
		`{}`:      `{"a":9007199254740993}`,
		`{"b":1}`: `{"b":1,"a":9007199254740993}`,
		`{"a":0}`: `{"a":0}`,
		`[]`:      ``,
	} {
		if got, err := withDefaults([]byte(content), []byte(schema)); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", content, got, err)
		}
	}
}
