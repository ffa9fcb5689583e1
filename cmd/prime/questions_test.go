package main

import (
	"os"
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
			ask := func() *terminal {
				return startInTerminal(t, w, "call", "db", "elicit").expect("db asks:", "│ What is your name?", "Answer it? [Y/n] ")
			}

			ask().press("\n").answer("string > ", "Ada").answer(`Send {"name":"Ada"} to db? [y/N] `, "y").
				wantExit(0).expect(`"action": "accept"`, `"name": "Ada"`)
			ask().press("\n").answer("string > ", "Ada").answer("[y/N] ", "").wantExit(0).expect("\"action\": \"decline\"\n")
			ask().press("n\n").wantExit(0).expect(`"action": "decline"`)
			ask().press(ctrlD).wantExit(0).expect(`"action": "cancel"`)
			ask().press(ctrlC).wantExit(130)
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
		"note":{"type":"string"}}}}`
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})

	startInTerminal(t, w, "call", "db", "elicit", "params:="+form).answer("[Y/n] ", "y").
		answer("integer > ", "").answer("needs an answer", "two").answer("takes integer", "10").answer("at most 9", "2").
		answer("size\n  1) Small\n  2) Large", "3").answer("from 1 to 2", "large").
		answer("with commas between", "2, milk").
		answer("y/n [true] > ", "").
		answer("string, optional > ", "").
		answer(`Send {"count":2,"size":"l","extras":["sugar","milk"],"hot":true} to db?`, "y").
		wantExit(0).expect(`"action": "accept"`, `"count": 2`, `"size": "l"`)
}

func TestAPageIsOpenedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	const visit = `params:={"mode":"url","message":"Pay here","elicitationId":"1","url":"https://pay.example/1"}`
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	w.Env["BROWSER"] = w.WriteFile("browser", "#!/bin/sh\necho \"$1\" >>"+w.WriteFile("opened", "")+"\n")
	if err := os.Chmod(w.Env["BROWSER"], 0o700); err != nil {
		t.Fatal(err)
	}

	startInTerminal(t, w, "call", "db", "elicit", visit).expect("https://pay.example/1").answer("[y/N] ", "").wantExit(0).expect(`"decline"`)
	startInTerminal(t, w, "call", "db", "elicit", visit).answer("[y/N] ", "y").answer("Press Enter", "").wantExit(0).expect(`"accept"`)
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
		startInTerminal(t, w, "call", "db", "report", "--format", "text").wantExit(0).expect(`"elicitation"`)
		w.Run("mcp", "call", "db", "report").OK().WantStdout(`"capabilities"`).WantNowhere("elicitation")
	}
}

func TestACatalogsCommandIsSavedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	add := func() *terminal {
		return startInTerminal(t, w, strings.Fields("add repo --service git --set repository=/src/app")...).
			expect("uvx mcp-server-git --repository /src/app", "Save it? [y/N] ")
	}

	add().press("\n").wantExit(1).expect("not saved")
	add().press(ctrlC).wantExit(130)
	w.Run("mcp", "get", "repo").WantExit(3)
	add().press("y\n").wantExit(0).expect("Added repo")
	w.Run("mcp", "get", "repo").OK().WantStdout("mcp-server-git")
}
