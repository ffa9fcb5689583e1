package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host"
)

// makeCall makes call number n, and checks what comes back.
func (s *soak) makeCall(c *caller, n int64) {
	random := rand.New(rand.NewPCG(*seed, uint64(n)))
	ids := []string{local, local, local, shared, shared, shared, web, signedIn}
	id := ids[random.IntN(len(ids))]
	// A caller with no key is refused at once, so it would make most of the calls.
	if !c.hasKey && needsKey(id) && random.IntN(20) > 0 {
		id = shared
	}

	var got outcome
	switch kind := random.IntN(100); {
	case kind < 4:
		got = s.askQuestion(c, id, n)
	case kind < 7:
		got = s.provokeLeak(c, id)
	case kind < 10:
		got = s.echoExactly(c, id, n)
	case kind < 12:
		id = local
		got = s.askWho(c)
	case kind < 13:
		id = guarded
		got = s.writeGuarded(c, n)
	default:
		got = s.write(c, id, n)
	}
	s.ledger.add(told(got.code))

	if !c.hasKey && needsKey(id) && got.code == codeOK {
		s.broken("%s has no key, and called %s with another's", c.name, id)
	}
	if got.code != codeOK && got.code != string(host.CodeRPC) {
		// A real caller would not spend its calls on a host that is being replaced.
		time.Sleep(10 * time.Millisecond)
	}
}

func needsKey(id string) bool { return id == local || id == web }

// write records what the caller was told, for checkCalls to compare with the journal.
func (s *soak) write(c *caller, id string, n int64) outcome {
	tag := fmt.Sprint(n)
	got := s.call(c, id, "write", `{"tag":"`+tag+`"}`)
	switch host.Code(got.code) {
	case codeOK:
		s.ledger.claims[n] = ran
		if got.result.Get("content.0.text").Str != tag {
			s.broken("write %d was given the reply %s", n, got.result)
		}
	case host.CodeOutcomeUnknown, host.CodeInterrupted, codeHostGone, codeMayRun:
		s.ledger.claims[n] = mayHaveRun
	case host.CodeStartup, host.CodeDiscovery, host.CodeDisabled, host.CodeCredentials, codeNotRun:
		s.ledger.claims[n] = didNotRun
	default:
		// No other code says whether the call ran.
		s.ledger.claims[n] = didNotRun
		s.broken("write %d of %s to %s was told %s: %s", n, c.name, id, got.code, got.text)
	}
	return got
}

// askQuestion makes the server ask a question that names its caller and its call.
func (s *soak) askQuestion(c *caller, id string, n int64) outcome {
	question := fmt.Sprintf("%s/%d", c.name, n)
	got := s.call(c, id, "elicit", `{"params":{"mode":"form","message":"`+question+`",`+
		`"requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}}`)
	// A question whose owner cannot be known is put to nobody.
	answer := got.result.Get("structuredContent.content.name")
	if answer.Str == question {
		s.ledger.add(questionsAnswered)
	} else if answer.Exists() {
		s.broken("the question %s got the answer to %s", question, answer)
	}
	return got
}

func (s *soak) answerFor(c *caller, question string) (content string) {
	if !strings.HasPrefix(question, c.name+"/") {
		s.broken("%s was asked the question %s", c.name, question)
	}
	return fmt.Sprintf(`{"name":%q}`, question)
}

// provokeLeak makes the server put its secrets in an error. Every message that
// a caller receives is searched for them.
func (s *soak) provokeLeak(c *caller, id string) outcome {
	message := "refused ${header:Authorization}"
	if id == local {
		message = "refused $API_KEY and the password " + databasePassword
	}
	got := s.call(c, id, "rpc_error", `{"message":"`+message+`"}`)
	if strings.Contains(got.text, "[REDACTED]") {
		s.ledger.add(secretsRedacted)
	}
	return got
}

func (s *soak) wantNoSecret(where, text string) {
	if strings.Contains(text, planted) {
		s.broken("%s holds a secret: %.500s", where, text)
	}
}

func (s *soak) echoExactly(c *caller, id string, n int64) outcome {
	arguments := fmt.Sprintf(`{"z":9007199254740993%d,"a":[1.10,"<\u00e9>"],"unknown":{}}`, n)
	got := s.call(c, id, "echo", arguments)
	if got.code == codeOK && got.result.Get("structuredContent").Raw != arguments {
		s.broken("%s sent %s and got %s", c.name, arguments, got.result)
	}
	return got
}

// askWho checks that a caller reaches the server that has its own environment.
func (s *soak) askWho(c *caller) outcome {
	got := s.call(c, local, "fail", `{"message":"$WHO"}`)
	if who := got.result.Get("content.0.text").Str; got.code == codeOK && who != c.name {
		s.broken("%s reached the server of %s", c.name, who)
	}
	return got
}
