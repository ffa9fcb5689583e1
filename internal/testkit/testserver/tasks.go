package testserver

import (
	"crypto/rand"
	"fmt"
	"sync"

	"github.com/tidwall/gjson"
)

// How the job tool's task can end, given as its argument then.
const (
	TaskFails     = "error"     // with a JSON-RPC error
	TaskToolError = "fail"      // with a result that has isError
	TaskCancelled = "cancelled" // by the server's own choice
	TaskExpires   = "expires"   // the server forgets it
)

// JobResult is the structured result of a job that asked no question.
const JobResult = `{"n":9007199254740993}`

const (
	tasksExtension = "io.modelcontextprotocol/tasks"
	relatedTask    = "io.modelcontextprotocol/related-task"
	// lastStage is the last statusMessage, after which only the polls show life.
	lastStage = 2

	jobTool = `{"name":"job","description":"Runs only as a task.","execution":{"taskSupport":"required"},"inputSchema":` +
		`{"type":"object","properties":{"polls":{"type":"integer"},"ask":{"type":"boolean"},"then":{"type":"string"}}}}`
)

// A task is one run of the job tool. Polls move it on, not time.
type task struct {
	id        string
	arguments gjson.Result
	ended     chan struct{}

	mu     sync.Mutex
	polls  int64
	answer string
	ending string // empty until it has ended
}

func (s *Server) startTask(c *call) {
	switch {
	case c.modern() && !c.meta("clientCapabilities.extensions."+gjson.Escape(tasksExtension)).Exists():
		c.refuse(codeMissingCapability, "This tool needs the tasks extension", "")
		return
	case !c.modern() && !c.params.Get("task").IsObject():
		c.fail(codeMethodNotFound, "Method not found")
		return
	}
	t := &task{id: rand.Text(), arguments: c.params.Get("arguments"), ended: make(chan struct{})}
	s.tasks.Store(t.id, t)
	s.script.Journal.record(Write, "job")
	if c.modern() {
		c.replyVerbatim(`{"resultType":"task",` + t.describe(c, "working") + `}`)
	} else {
		c.reply(`{"task":{` + t.describe(c, "working") + `}}`)
	}
}

func (s *Server) serveTask(c *call) {
	found, ok := s.tasks.Load(c.params.Get("taskId").Str)
	if !ok {
		c.fail(codeInvalidParams, "Task not found")
		return
	}
	t := found.(*task)
	if c.method == "tasks/result" {
		t.sendResult(c)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch c.method {
	case "tasks/get":
		t.poll(c)
	case "tasks/update":
		t.answer = c.params.Get("inputResponses.question").Raw
		c.replyVerbatim(`{"resultType":"complete"}`)
	case "tasks/cancel":
		t.end(TaskCancelled)
		c.record(Cancelled)
		c.reply(`{` + t.describe(c, "cancelled") + `}`)
	}
}

func (t *task) poll(c *call) {
	t.polls++
	asks := t.arguments.Get("ask").Bool()
	polls := t.arguments.Get("polls")
	// The second poll still shows the question, as a server's may after its answer.
	waiting := asks && (t.answer == "" || t.polls <= 2)
	if polls.Exists() && t.polls >= polls.Int() && !waiting {
		t.end(t.arguments.Get("then").Str)
	}

	var status, more string
	switch {
	case t.ending == TaskExpires:
		c.fail(codeInvalidParams, "Task not found")
		return
	case t.ending == TaskCancelled:
		status = "cancelled"
	case t.ending == TaskFails:
		status, more = "failed", `,"error":{"code":-32050,"message":"the job went wrong"}`
	case t.ending == TaskToolError && !c.modern():
		status = "failed"
	case t.ending != "":
		status, more = "completed", `,"result":`+t.result()
	case waiting:
		status, more = "input_required", `,"inputRequests":{"question":{"method":"elicitation/create","params":`+nameForm+`}}`
	default:
		status = "working"
	}
	if !c.modern() {
		more = ""
	}
	c.reply(`{` + t.describe(c, status) + more + `}`)
}

// sendResult is tasks/result of 2025-11-25, which asks the questions and waits for the end.
func (t *task) sendResult(c *call) {
	if t.arguments.Get("ask").Bool() {
		reply := c.ask("elicitation/create", `{"_meta":{"`+relatedTask+`":{"taskId":"`+t.id+`"}},`+nameForm[1:])
		t.mu.Lock()
		if gjson.Get(reply, "result._meta."+gjson.Escape(relatedTask)+".taskId").Str == t.id {
			t.answer = gjson.Get(reply, "result").Raw
		}
		t.mu.Unlock()
	}
	select {
	case <-t.ended:
	case <-c.ctx.Done():
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.ending {
	case TaskFails:
		c.fail(-32050, "the job went wrong")
	case TaskCancelled, TaskExpires:
		c.fail(codeInvalidParams, "Task not found")
	default:
		c.reply(t.result())
	}
}

func (t *task) end(how string) {
	if t.ending != "" {
		return
	}
	t.ending = how
	if how == "" {
		t.ending = "completed"
	}
	close(t.ended)
}

func (t *task) result() string {
	switch {
	case t.ending == TaskToolError:
		return failedResult("the job went badly")
	case t.answer != "":
		return structuredResult(t.answer)
	}
	return structuredResult(JobResult)
}

// describe returns the members that every word about a task has.
func (t *task) describe(c *call, status string) string {
	durations := `"ttl":60000,"pollInterval":50`
	if c.modern() {
		durations = `"ttlMs":60000,"pollIntervalMs":50`
	}
	return fmt.Sprintf(`"taskId":%q,"status":%q,"statusMessage":"stage %d","createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z",%s`,
		t.id, status, min(t.polls/2, lastStage), durations)
}
