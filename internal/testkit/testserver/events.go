package testserver

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// An eventWriter sends frames in one HTTP response, from any goroutine.
type eventWriter struct {
	w      http.ResponseWriter
	style  *HTTP
	plain  bool // a reply that comes first may go as plain JSON
	status int  // if set, the reply goes as plain JSON with this status

	mu        sync.Mutex
	streaming bool
	finished  bool
}

func (e *eventWriter) link() *link {
	return &link{send: e.send, drop: func() { panic(http.ErrAbortHandler) }}
}

func (e *eventWriter) send(frame string) {
	if !e.sendPlain(frame) {
		e.sendEvent("message", strings.ReplaceAll(frame, "\n", "\ndata: "))
	}
}

func (e *eventWriter) sendEvent(name, data string) {
	template := cmp.Or(e.style.Event, "event: ${name}\ndata: ${data}\n\n")
	if name != "message" && !strings.Contains(template, "${name}") {
		template = "event: ${name}\ndata: ${data}\n\n"
	}
	before, after, _ := strings.Cut(strings.ReplaceAll(template, "${name}", name), "${data}")
	e.write(before, data, after)
}

func (e *eventWriter) sendPlain(frame string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	// Our frames name their method near the start, so a large reply is not scanned.
	isReply := !gjson.Get(frame[:min(len(frame), 128)], "method").Exists()
	if e.streaming || e.finished || !isReply || (!e.plain && e.status == 0) {
		return false
	}
	e.w.Header().Set("Content-Type", cmp.Or(e.style.ContentType, "application/json"))
	e.w.WriteHeader(cmp.Or(e.status, http.StatusOK))
	_, _ = io.WriteString(e.w, frame)
	return true
}

func (e *eventWriter) write(parts ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished {
		return
	}
	if !e.streaming {
		e.streaming = true
		e.w.Header().Set("Content-Type", cmp.Or(e.style.ContentType, "text/event-stream"))
		_, _ = io.WriteString(e.w, e.style.Preamble)
	}
	for _, part := range parts {
		_, _ = io.WriteString(e.w, part)
	}
	_ = http.NewResponseController(e.w).Flush() // a client that left is noticed through its context
}

// finish must be called before the handler returns.
func (e *eventWriter) finish() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.finished = true
}

// discard is the response that a gateway lost.
type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}
