package serve

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/prime-mcp/prime/internal/base/lines"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

func TestNames(t *testing.T) {
	long := strings.Repeat("a", 60)
	for _, tc := range []struct{ connection, name, want string }{
		{"github", "create_issue", `^github__create_issue$`},
		{"a", "b__c", `^a__b__c$`},
		{"a__b", "c", `^a__b__c_x[0-9a-f]{8}$`},
		{"a", "_b", `^a___b$`},
		{"a_", "b", `^a___b_x[0-9a-f]{8}$`},
		{"db", "tables.list", `^db__tables_list_x[0-9a-f]{8}$`},
		{"db", long[:48], `^db__a{48}$`},
		{"db", long[:49], `^db__a{38}_x[0-9a-f]{8}$`},
		{long, "query", `^a{16}__query_x[0-9a-f]{8}$`},
	} {
		if got := servedName(tc.connection, tc.name); !regexp.MustCompile(tc.want).MatchString(got) {
			t.Errorf("servedName(%q, %q) = %q, want %s", tc.connection, tc.name, got, tc.want)
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,52}$`)
	connections, names := rapid.StringMatching(`[ab][ab_-]{0,3}(c{40})?`), rapid.StringMatching(`[ab_. é]{0,4}(d{50})?[ab]?`)
	rapid.Check(t, func(t *rapid.T) {
		owners := map[string][2]string{}
		claim := func(connection, name string) string {
			served, owner := servedName(connection, name), [2]string{connection, name}
			if other, taken := owners[served]; taken && other != owner || !valid.MatchString(served) {
				t.Fatalf("%q gets %q, which is invalid or belongs to %q", owner, served, other)
			}
			if c, n, plain := splitPlainName(served); plain && [2]string{c, n} != owner {
				t.Fatalf("%q would be called as %s and %s", owner, c, n)
			}
			owners[served] = owner
			return served
		}
		for range 30 {
			served := claim(connections.Draw(t, "connection"), names.Draw(t, "name"))
			// A server may name a tool just like another's shortened name.
			connection, name, _ := strings.Cut(served, separator)
			claim(connection, name)
		}
	})
}

func TestToolDefinitionsAreMendedOnlyWhereInvalid(t *testing.T) {
	const valid = `"z":null,"inputSchema":{"$defs":{},"type":"object","properties":{"n":{"maximum":9007199254740993,"default":null}}},"annotations":{"x":1.0}`
	for given, want := range map[string]string{
		valid:                `{"name":"c__t",` + valid + `}`,
		`"description":null`: `{"name":"c__t","inputSchema":{"type":"object"}}`,
		`"inputSchema":{}`:   `{"name":"c__t","inputSchema":{"type":"object"}}`,
		`"inputSchema":{"type":["object","null"],"required":null,"properties":[]}`:     `{"name":"c__t","inputSchema":{"type":"object"}}`,
		`"inputSchema":7,"outputSchema":{"type":"array"},"annotations":{"title":null}`: `{"name":"c__t","inputSchema":{"type":"object"},"annotations":{}}`,
	} {
		if got := toolDefinition([]byte(`{"name":"t",`+given+`}`), "c__t", false); string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func FuzzRewritesKeepJSONValid(f *testing.F) {
	f.Add(`{"name":"t","inputSchema":{ },"execution":{"taskSupport":"required"},"arguments":[{"a":null},1]}`)
	f.Add(`{"id":1,"result":{"action":"accept","content":{"n":9007199254740993}}}`)
	f.Add(`{"params":{"inputResponses":{"answer":{"content": { }}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(strings.TrimSpace(text))
		if !json.Valid(data) || !rawjson.View(data).IsObject() {
			return
		}
		fitted, _ := fitToolResult(rawjson.ParseObject(data), "2024-11-05")
		for _, got := range [][]byte{fitted.Bytes(), attributed("c", data).Bytes(), withSubscription(data, []byte("1")), toolDefinition(data, "n", true), offerDefinition(data, "uri", "u"), withBlock(data, textBlock("x"))} {
			if !json.Valid(got) {
				t.Fatalf("%s became %s", data, got)
			}
		}
	})
}

func TestALongLineIsRefusedUnderItsOwnID(t *testing.T) {
	for _, c := range []struct{ head, tail, want string }{
		{`{"id":7,"params":{"a":"x`, `x","id":8}}`, `"id":7,`},
		{`{"params":{"a":"x`, `x"},"jsonrpc":"2.0","id":7}`, `"id":7,`},
		{`{"params":{"a":"x`, `x","id":8}}`, `"id":null,`},
	} {
		reply := refuseLongLine(&lines.TooLongError{Head: []byte(c.head), Tail: []byte(c.tail)})
		if !strings.Contains(string(reply), c.want) {
			t.Errorf("%s…%s got %s", c.head, c.tail, reply)
		}
	}
}

func TestAnUnansweredQuestionEndsItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var parked parkedCalls
		cancelled := make(chan time.Time, 1)
		call := &parkableCall{subject: "s", cancel: func() { cancelled <- time.Now() }}
		start := time.Now()
		result := parked.park(call, &question{method: methodElicit})
		if waited := (<-cancelled).Sub(start); waited != answerTimeout {
			t.Errorf("cancelled after %v", waited)
		}
		if parked.take(rawjson.View(result).Get("requestState").Str, "s") != nil {
			t.Error("the expired call can still be taken")
		}
	})
}

func TestOnlyUnusedServersAreClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closed := make(chan string, 2)
		idle := idleCloser{close: func(id string) { closed <- id }}
		idle.closeUnlessUsed("used")
		idle.closeUnlessUsed("listed")
		idle.keep("used")
		time.Sleep(2 * unusedLifetime)
		if len(closed) != 1 || <-closed != "listed" {
			t.Error("want only the unused server closed")
		}
	})
}

func TestParseAddressTakesOnlyLoopback(t *testing.T) {
	for text, ok := range map[string]bool{
		"127.0.0.1:80": true, "localhost:0": true, "[::1]:8700": true,
		":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false,
		"localhost.example:80": false, "127.0.0.1": false, "127.0.0.1:70000": false,
	} {
		if _, err := ParseAddress(text); (err == nil) != ok {
			t.Errorf("ParseAddress(%q): %v", text, err)
		}
	}
}
