package testserver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

const nameForm = `{"mode":"form","message":"What is your name?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}}`

func ask(c *call) {
	method, params := cmp.Or(c.arg("method").Str, "ping"), cmp.Or(c.arg("params").Raw, "{}")
	if c.modern() {
		c.requireInput(method, params)
		return
	}
	if c.arg("deaf").Bool() {
		c.deafen()
	}
	for i := range c.arg("burst").Int() {
		c.send(requestFrame(fmt.Sprintf(`"burst-%d"`, i), method, params))
	}
	if reply := c.ask(method, params); reply != "" {
		c.reply(structuredResult(reply))
	}
}

func (s *Server) elicit(c *call) {
	if c.arg("late").Bool() {
		c.ctx = s.closed
	}
	if c.arg("n").Exists() && !s.awaitOthers(c) {
		return
	}
	params := cmp.Or(c.arg("params").Raw, nameForm)
	if !c.modern() {
		reply := c.ask("elicitation/create", params)
		if answer := gjson.Get(reply, "result"); answer.Exists() {
			c.reply(structuredResult(answer.Raw))
		} else if reply != "" {
			c.reply(failedResult("the client refused: " + gjson.Get(reply, "error.message").Str))
		}
		return
	}
	c.requireInput("elicitation/create", params)
}

// requireInput asks as 2026-07-28 does, and returns the answer as structuredContent.
func (c *call) requireInput(method, params string) {
	const state = "opaque state"
	switch answer := c.params.Get("inputResponses.question"); {
	case !answer.Exists():
		c.replyVerbatim(`{"resultType":"input_required","inputRequests":{"question":{"method":` + encode(method) + `,"params":` +
			params + `}},"requestState":"` + state + `"}`)
	case c.params.Get("requestState").Str != state:
		c.fail(codeInvalidParams, "requestState came back changed")
	default:
		c.reply(structuredResult(answer.Raw))
	}
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// log says nothing until the client has asked for a level, as go-sdk's server does.
func log(c *call) {
	wanted := c.meta("logLevel").Str
	if level := c.session.logLevel.Load(); level != nil && !c.modern() {
		wanted = *level
	}
	if least := slices.Index(logLevels, wanted); least >= 0 {
		for _, level := range logLevels[least:] {
			text := encode(cmp.Or(c.arg("text").Str, "logged") + " at " + level)
			c.send(notificationFrame("notifications/message", `{"level":"`+level+`","logger":"test","data":`+text+`}`))
		}
	}
	c.reply(textResult("logged"))
}
