package faults

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	// exactValue changes if it is ever decoded and encoded again.
	exactValue = `{"z":9007199254740993,"id":1234567890123456789012,"a":[1.0,1e400,-0,0.10000000000000000001],"<b>":"&\u00e9 é \ud83d"}`

	exactTool = `{"x-vendor":` + exactValue + `,"name":"exact","inputSchema":{"type":"object","properties":{"n":{"maximum":9007199254740993,"type":"integer"}}}}`

	exactResult = `{"x-vendor":1,"content":[` +
		`{"type":"text","text":"first","x-extra":9007199254740993},` +
		`{"type":"resource","resource":{"uri":"test://text","text":"embedded"}},` +
		`{"type":"resource_link","uri":"test://blob","name":"link"},` +
		`{"type":"audio","mimeType":"audio/wav","data":"AAE"},` +
		`{"type":"hologram","frames":9007199254740993}` +
		`],"structuredContent":` + exactValue + `,"_meta":{"n":9007199254740993}}`
)

func rawArguments(result string) string {
	arguments, _ := json.Marshal(map[string]string{"result": result})
	return string(arguments)
}

func TestDataIsExact(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{NoStockTools: true, Tools: []string{exactTool, testserver.Tool("raw", "")}})
		line := func(args ...string) string { return strings.TrimSpace(s.Run(args...).OK().Stdout) }
		primetest.WantEqual(t, "arguments", line("mcp", "call", name, "exact", "--args", exactValue), exactValue)
		primetest.WantEqual(t, "schema", line("mcp", "describe", name, "exact", "--json"), exactTool)
		primetest.WantEqual(t, "result", line("mcp", "call", name, "raw", "--json", "--args", rawArguments(exactResult)), exactResult)
		server.WantCount("resources/read", 0)
	})
}

func TestShorthandArgumentsKeepEveryDigit(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	result := s.call("echo", "n=9007199254740993", "message=9007199254740993", "deep:=[9007199254740993]").OK()
	primetest.WantEqual(t, "arguments", result.Stdout, `{"n":9007199254740993,"message":"9007199254740993","deep":[9007199254740993]}`+"\n")
}

func TestRequestIDsAreSmall(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	var id uint8
	primetest.Decode(t, s.live().report().RequestID, &id)
}

func TestOddSuccessIsNotTurnedIntoAFailure(t *testing.T) {
	on(t, readers, func(t *testing.T, s *scene) {
		s.serve(script{Tools: []string{`{"name":"raw","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["never"]}}`}})
		h := s.live()
		for _, result := range []string{
			`{}`, `{"content":null}`, `{"content":"text"}`, `{"content":[null,7,{}]}`, `{"content":[],"structuredContent":[1]}`,
			`{"content":[],"_meta":7}`, `{"content":[],"resultType":"complete"}`, `{"content":[],"isError":false,"a":1,"a":2}`,
			`{"structuredContent":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}`,
		} {
			primetest.WantEqual(t, "result", string(h.call("raw", rawArguments(result))), result)
		}
	})
}

func TestArgumentsWithLineBreaksStayOneMessage(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	result := s.RunInput("{\n  \"n\": 1,\r\n  \"message\": \"a\\nb\"\n}\n", "mcp", "call", name, "echo", "--args", "-").OK()
	primetest.WantEqual(t, "arguments", result.Stdout, `{"n":1,"message":"a\nb"}`+"\n")
}

func TestBadArgumentsAreNotSent(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	for _, args := range [][]string{
		{"--args", `{"n":`}, {"--args", `[1]`}, {"--args", `{} {}`}, {"--args", "@missing.json"},
		{"n=seven"}, {"n:=seven"}, {"message@=missing.txt"}, {"no-equals-sign"},
	} {
		s.call(append([]string{"echo"}, args...)...).WantExit(primetest.ExitUsage)
	}
	server.WantCount("tools/call", 0)
}

func TestPipedCallPrefersStructuredContent(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"document"}],"structuredContent":{"pages":1}}`: `{"pages":1}`,
		`{"content":[{"type":"text","text":"document"}],"structuredContent":{}}`:          `{}`,
		`{"content":[],"structuredContent":{"only":true}}`:                                `{"only":true}`,
		`{"content":[{"type":"text","text":"one"},{"type":"text","text":"two"}]}`:         "one\ntwo",
	} {
		primetest.WantEqual(t, result, s.call("raw", "--args", rawArguments(result)).OK().Stdout, want+"\n")
	}
	failure := `{"content":[],"structuredContent":{"reason":"over quota"},"isError":true}`
	s.call("raw", "--args", rawArguments(failure)).WantExit(primetest.ExitToolError).WantStderr("over quota")
	s.call("raw", "--json", "--args", rawArguments(failure)).WantExit(primetest.ExitToolError).WantStdout(failure)
}

// The large messages take turns, to bound the memory that the tests need.
func TestLargeMessages(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	arguments := func(size int) string { return `{"message":"` + strings.Repeat("x", size) + `"}` }
	for _, v := range readers {
		t.Run(v.String(), func(t *testing.T) {
			s := &scene{World: primetest.New(t), t: t, wire: v}
			server := s.serve(script{IDLast: true})
			large := arguments(20 << 20)
			primetest.WantEqual(t, "echo of 20 MiB", s.call("echo", "--args", "@"+s.WriteFile("large.json", large)).OK().Stdout, large+"\n")

			h := s.live()
			wantError(t, h.try("write", arguments(65<<20)), host.CodeUsage, "64 MiB")
			server.WantCount(testserver.Write, 0)
			primetest.WantEqual(t, "size", len(h.call("big", `{"bytes":102400}`).Text()), 102400)

			bystander := h.start("barrier", `{"n":2}`)
			server.Await(testserver.Waiting, 1)
			failure := wantError(t, h.try("big", fmt.Sprintf(`{"bytes":%d}`, 65<<20)), host.CodeOutcomeUnknown, "64 MiB")
			primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
			h.call("barrier", `{"n":2}`)
			primetest.WantEqual(t, "error of the other call", <-bystander, nil)
		})
	}
}

func TestMessageJustUnderTheLimitCrossesEveryHop(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	s.serve(script{})
	arguments := `{"message":"` + strings.Repeat("x", 64<<20-4096) + `"}`
	primetest.WantEqual(t, "size", len(s.call("echo", "--args", "@"+s.WriteFile("large.json", arguments)).OK().Stdout), len(arguments)+1)
}

func TestMessageOverTheLimitSaysWhetherTheCallRan(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	s.call("echo", "message@="+s.WriteFile("large.txt", strings.Repeat("x", 65<<20))).WantExit(primetest.ExitUsage).WantStderr("64 MiB")
	server.WantCount("tools/call", 0)
	s.call("big", fmt.Sprint("bytes=", 65<<20)).WantExit(primetest.ExitUnknown).WantStderr("64 MiB")
}

func TestReplyOverSeveralLinesIsRead(t *testing.T) {
	on(t, []wire{json2026, events2025, olderSSE}, func(t *testing.T, s *scene) {
		const result = "{\n  \"content\": [],\n  \"structuredContent\": {\n    \"n\": 9007199254740993\n  }\n}"
		s.serve(script{})
		primetest.WantEqual(t, "result", string(s.live().call("raw", rawArguments(result))), result)
	})
}

func TestBytesThatAreNotUTF8DoNotFailACall(t *testing.T) {
	on(t, readers, func(t *testing.T, s *scene) {
		s.serve(script{})
		const arguments = "{\"message\":\"caf\xe9\"}"
		h := s.live()
		primetest.WantEqual(t, "arguments", string(h.call("echo", arguments).Structured()), arguments)
		wantError(t, h.try("rpc_error", arguments), host.CodeRPC, "caf")
	})
}

func TestBlocksBesideTextAreSavedAndNotLost(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	result := s.call("raw", "--args", rawArguments(`{"structuredContent":{"ok":true},"content":[`+
		`{"type":"image","mimeType":"image/png","data":"cGl4ZWxz"},`+
		`{"type":"resource","resource":{"uri":"file:///../../notes.txt","text":"embedded"}},`+
		`{"type":"hologram","frames":9007199254740993}]}`)).OK()
	primetest.WantEqual(t, "stdout", result.Stdout, `{"ok":true}`+"\n")
	var saved string
	for word := range strings.FieldsSeq(result.Stderr) {
		if strings.HasPrefix(word, s.TempDir) || strings.HasPrefix(word, s.Home) {
			saved += s.ReadFile(word)
		}
	}
	primetest.WantContains(t, saved, "pixels", "embedded", "9007199254740993")
}
