package main

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAServersQuestionIsPutToThePerson(t *testing.T) {
	t.Parallel()
	for _, era := range []testserver.Era{testserver.Legacy, testserver.Modern} {
		t.Run(string(era), func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			w.AddStdio("db", testserver.Script{Era: era})
			ask := func() *primetest.Terminal {
				return w.Terminal("mcp", "call", "db", "elicit").Expect("db asks:", "│ What is your name?", "Answer it? [Y/n] ")
			}

			ask().Press("\n").Answer("string > ", "Ada").Answer(`Send {"name":"Ada"} to db? [Y/n] `, "").
				WantExit(0).Expect(`"action": "accept"`, `"name": "Ada"`)
			ask().Press("\n").Answer("string > ", "Ada").Answer("[Y/n] ", "yse").Answer("[Y/n] ", "n").WantExit(0).Expect("\"action\": \"decline\"\n")
			ask().Press("n\n").WantExit(0).Expect(`"action": "decline"`)
			ask().Press(primetest.CtrlD).WantExit(0).Expect(`"action": "cancel"`)
			ask().Press(primetest.CtrlC).WantExit(130)
		})
	}
}

func TestAFormAsksAgainUntilAReplyFits(t *testing.T) {
	t.Parallel()
	const form = `{"mode":"form","message":"Order?","requestedSchema":{"type":"object","required":["count","size"],"properties":{
		"count":{"type":"integer","maximum":9},
		"size":{"type":"string","oneOf":[{"const":"s","title":"Small"},{"const":"l","title":"Large"}]},
		"extras":{"type":"array","items":{"type":"string","enum":["milk","sugar"]}},
		"hot":{"type":"boolean","default":true},
		"cup":{"type":"string","default":"c1","oneOf":[{"const":"c1","title":"Paper cup"}]},
		"note":{"type":"string"}}}}`
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})

	w.Terminal("mcp", "call", "db", "elicit", "params:="+form).Answer("[Y/n] ", "y").
		Answer("integer > ", "").Answer("needs an answer", "two").Answer("takes integer", "10").Answer("at most 9", "2").
		Answer("size\n  1) Small\n  2) Large", "3").Answer("from 1 to 2", "large").
		Answer("with commas between", "2, milk").
		Answer("y/n [yes] > ", "").
		Answer("choice [Paper cup] > ", "").
		Answer("string, optional > ", "").
		Answer(`Send {"count":2,"size":"l","extras":["sugar","milk"],"hot":true,"cup":"c1"} to db?`, "y").
		WantExit(0).Expect(`"action": "accept"`, `"count": 2`, `"size": "l"`)
}

func TestAPageIsOpenedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	const visit = `params:={"mode":"url","message":"Pay here","elicitationId":"1","url":"https://pay.example/1"}`
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	w.Env["BROWSER"] = w.WriteScript("browser", `echo "$1" >>`+w.WriteFile("opened", ""))

	w.Terminal("mcp", "call", "db", "elicit", visit).Expect("https://pay.example/1").Answer("[y/N] ", "").WantExit(0).Expect(`"decline"`)
	w.Terminal("mcp", "call", "db", "elicit", visit).Answer("[y/N] ", "y").Answer("Press Enter", "").WantExit(0).Expect(`"accept"`)
	primetest.Eventually(t, "the browser", func() bool { return w.ReadFile("opened") != "" })
	if got := w.ReadFile("opened"); got != "https://pay.example/1\n" {
		t.Errorf("opened %q", got)
	}
}

func TestQuestionsAreAdvertisedOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	for _, era := range []testserver.Era{testserver.Legacy, testserver.Modern} {
		w := primetest.New(t)
		w.AddHTTP("db", testserver.Script{Era: era})
		w.Terminal("mcp", "call", "db", "report", "--format", "text").WantExit(0).Expect(`"elicitation"`)
		w.MCP("call", "db", "report").OK().WantStdout(`"capabilities"`).WantNowhere("elicitation")
	}
}

func TestACatalogsCommandIsSavedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	add := func() *primetest.Terminal {
		return w.Terminal(strings.Fields("mcp add repo --service git --set repository=/src/app")...).
			Expect("uvx mcp-server-git --repository /src/app", "Save it? [y/N] ")
	}

	add().Press("\n").WantExit(1).Expect("not saved")
	add().Press(primetest.CtrlC).WantExit(130)
	w.MCP("get", "repo").WantExit(3)
	add().Press("y\n").WantExit(0).Expect("Added repo")
	w.MCP("get", "repo").OK().WantStdout("mcp-server-git")
}
