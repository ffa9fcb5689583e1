package host_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// jsonText draws compact JSON of the kinds that decoding would change: long
// numbers, odd escapes, and keys that are repeated or out of order.
func jsonText(t *rapid.T, depth int, object bool) string {
	text := rapid.StringMatching(`"([a-c<&>é😀\x{2028} ]|\\[n"/\\]|\\u(0000|d83d|00E9)){0,4}"`)
	kind := 4
	if !object {
		kind = rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "kind")
	}
	switch kind {
	case 0:
		return rapid.StringMatching(`-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,4})?`).Draw(t, "number")
	case 1:
		return text.Draw(t, "string")
	case 2:
		return rapid.SampledFrom([]string{"true", "false", "null"}).Draw(t, "word")
	}
	members := make([]string, rapid.IntRange(0, 4).Draw(t, "members"))
	for i := range members {
		if members[i] = jsonText(t, depth-1, false); kind == 4 {
			members[i] = text.Draw(t, "key") + ":" + members[i]
		}
	}
	if kind == 4 {
		return "{" + strings.Join(members, ",") + "}"
	}
	return "[" + strings.Join(members, ",") + "]"
}

func TestAnyJSONComesBackByteForByte(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	w := primetest.New(t)
	w.AddStdio("stdio", testserver.Script{})
	w.AddHTTP("json", testserver.Script{})
	w.AddHTTP("events", testserver.Script{Era: testserver.Legacy, HTTP: testserver.HTTP{SSE: true}})
	h := newHost(t, w)
	rapid.Check(t, func(t *rapid.T) {
		sent := jsonText(t, 3, true)
		for _, id := range []string{"stdio", "json", "events"} {
			result, err := h.Call(t.Context(), id, "echo", []byte(sent), nil)
			if err != nil || string(result.Structured()) != sent {
				t.Fatalf("%s: sent %s, got %s, %v", id, sent, result, err)
			}
		}
	})
}
