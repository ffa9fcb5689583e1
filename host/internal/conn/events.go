package conn

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// maxStderrLines is how much of a server's stderr an operation keeps, to show if it times out.
const maxStderrLines = 20

// An audience is the operations that are using a connection now. They hear what
// the server says that belongs to no single call.
type audience struct {
	mu      sync.Mutex
	members map[*Operation]bool
}

func (a *audience) join(op *Operation) (leave func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.members == nil {
		a.members = map[*Operation]bool{}
	}
	a.members[op] = true
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.members, op)
	}
}

func (a *audience) all() []*Operation {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.members))
}

func (a *audience) warn(message string) {
	for _, op := range a.all() {
		op.Target.View.Warn(message)
	}
}

// warn reports a fault of the server's that stops nothing.
func (c *Conn) warn(message string) {
	c.audience.warn(c.target.ID + ": " + failure.Redact(&c.secrets, message))
}

// notice takes a notification that belongs to no single call.
func (c *Conn) notice(method string, params json.RawMessage) {
	switch method {
	case methodToolsChanged:
		c.tools.markChanged()
	case methodLog:
		for _, op := range c.audience.all() {
			op.log(params)
		}
	}
}

func (c *Conn) stderr(line string) {
	for _, op := range c.audience.all() {
		op.keepStderr(line)
		op.observe(resolve.EventStderr, "", line)
	}
}

func (c *Conn) traceHandshake(sent bool, message json.RawMessage) {
	for _, op := range c.audience.all() {
		if op.caller.Trace {
			op.trace(sent, message)
		}
	}
}

const methodLog = "notifications/message"

// log passes on a log notice: a warning or worse, or any if the caller is tracing.
func (op *Operation) log(params json.RawMessage) {
	notice := rawjson.View(params)
	level := notice.Get("level").Str
	if !op.caller.Trace && slices.Contains([]string{"debug", "info", "notice"}, level) {
		return
	}
	data := rawjson.View(op.conn.secrets.JSON(rawjson.Bytes(notice.Get("data"))))
	op.observe(resolve.EventLog, termtext.Line(op.conn.secrets.Text(level)), cmp.Or(data.Str, data.Raw))
}

func (op *Operation) trace(sent bool, message json.RawMessage) {
	kind := resolve.EventReceived
	if sent {
		kind = resolve.EventSent
	}
	op.observe(kind, "", string(termtext.JSON(op.conn.secrets.JSON(message))))
}

func (op *Operation) observe(kind resolve.EventKind, level, text string) {
	if op.caller.Observe != nil {
		op.caller.Observe(resolve.Event{
			Connection: op.Target.ID, Kind: kind, Level: level, Text: failure.Redact(&op.conn.secrets, text), Starting: !op.conn.open.Load(),
		})
	}
}

func (op *Operation) keepStderr(line string) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.stderr = append(op.stderr[max(0, len(op.stderr)+1-maxStderrLines):], line)
}

func (op *Operation) stderrTail() string {
	op.mu.Lock()
	defer op.mu.Unlock()
	return strings.Join(op.stderr, "\n")
}
