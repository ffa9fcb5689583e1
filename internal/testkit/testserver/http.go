package testserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const sessionHeader = "Mcp-Session-Id"

// ServeHTTP serves HTTP+SSE on a path that ends in /sse, and streamable HTTP on
// any other.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(s.closed, func() { cancel(errStopping) })()
	r = r.WithContext(ctx)

	s.script.Journal.record(r.Method, r.URL.RequestURI())
	var body strings.Builder
	if _, err := io.Copy(&body, r.Body); err != nil {
		return
	}
	m := parseMessage(body.String())
	s.recordMessage(m)
	if !s.authorize(w, r) || !s.balance(w, r) {
		return
	}
	if fault, ok := s.nextFault(cmp.Or(m.method, r.Method)); ok {
		if fault.AfterRunning {
			s.route(discard{}, r, m)
		}
		fault.write(w, r, m)
		return
	}
	s.route(w, r, m)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request, m message) {
	switch older := strings.HasSuffix(r.URL.Path, "/sse"); {
	case older && r.Method == http.MethodGet:
		s.serveOlderStream(w, r)
	case strings.HasSuffix(r.URL.Path, "/sse/messages") && r.Method == http.MethodPost:
		s.serveOlderPost(w, r, m)
	case !older && r.Method == http.MethodPost:
		s.servePost(w, r, m)
	case !older && r.Method == http.MethodGet && r.Header.Get(sessionHeader) != "":
		s.serveStream(w, r)
	case !older && r.Method == http.MethodDelete:
		s.sessions.Delete(r.Header.Get(sessionHeader))
		w.WriteHeader(http.StatusNoContent)
	default:
		http.Error(w, "Method Not Allowed", http.StatusMethodNotAllowed)
	}
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) bool {
	for name, want := range s.script.HTTP.Require {
		if got := r.Header.Get(name); got != want {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/.well-known/oauth-protected-resource"`)
			http.Error(w, fmt.Sprintf("%s is not valid: %s", name, got), http.StatusUnauthorized)
			return false
		}
	}
	return true
}

// balance plays the load balancer, and reports whether r reached its machine.
func (s *Server) balance(w http.ResponseWriter, r *http.Request) bool {
	if _, err := r.Cookie("machine"); err == nil || !s.script.HTTP.Sticky {
		return true
	}
	if r.Header.Get(sessionHeader) != "" || r.URL.Query().Has("session") {
		http.Error(w, "this machine does not have that session", http.StatusNotFound)
		return false
	}
	http.SetCookie(w, &http.Cookie{Name: "machine", Value: "1", Path: "/", HttpOnly: true})
	return true
}

func (s *Server) nextFault(method string) (Fault, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, fault := range s.script.HTTP.Faults {
		if fault.On != "" && fault.On != method {
			continue
		}
		s.faultMatches[i]++
		if n := s.faultMatches[i] - fault.Skip; n > 0 && (fault.Times == 0 || n <= fault.Times) {
			return fault, true
		}
	}
	return Fault{}, false
}

func (c Response) write(w http.ResponseWriter, r *http.Request, m message) {
	if strings.HasPrefix(c.Body, "{") {
		w.Header().Set("Content-Type", "application/json")
	}
	for name, value := range c.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(c.Status, http.StatusOK))
	_, _ = io.WriteString(w, expand(c.Body, m.id, r))
}

func (s *Server) newSession(events *link) *session {
	created := &session{id: rand.Text()}
	created.events.Store(events)
	s.sessions.Store(created.id, created)
	return created
}

// findSession returns the session with the given id, or answers the request and
// returns nil.
func (s *Server) findSession(w http.ResponseWriter, r *http.Request, m message, id string) *session {
	if found, ok := s.sessions.Load(id); ok {
		return found.(*session)
	}
	response := s.script.HTTP.UnknownSession
	if response.Status == 0 {
		response = Response{Status: http.StatusNotFound, Body: "session not found"}
	}
	response.write(w, r, m)
	return nil
}

func (s *Server) servePost(w http.ResponseWriter, r *http.Request, m message) {
	c := &call{message: m, ctx: r.Context(), session: &s.shared, request: r}
	if id := r.Header.Get(sessionHeader); id != "" {
		if c.session = s.findSession(w, r, m, id); c.session == nil {
			return
		}
	} else if m.method == "initialize" && s.script.Era != Modern && !s.script.HTTP.Sessionless {
		c.session = s.newSession(nil)
		w.Header().Set(sessionHeader, c.session.id)
	}
	if !c.modern() {
		// Before 2026 a closed connection is no cancellation: only the notice is.
		c.ctx = s.closed
	}
	if s.script.HTTP.ReplyOnStream && m.isRequest() && r.Header.Get(sessionHeader) != "" {
		c.link = c.session.awaitStream(r.Context())
		s.acceptForStream(w, c)
		return
	}
	c.post = &eventWriter{w: w, style: &s.script.HTTP, plain: !s.script.HTTP.SSE}
	defer c.post.finish()
	c.link = c.post.link()
	answer := s.accept(c)
	if answer == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	answer()
	if s.script.HTTP.HoldOpen && s.script.HTTP.SSE && c.post.status == 0 {
		<-r.Context().Done()
	}
}

// acceptForStream answers 202, and leaves the reply to the call's link.
func (s *Server) acceptForStream(w http.ResponseWriter, c *call) {
	if c.link == nil {
		return
	}
	if answer := s.accept(c); answer != nil {
		go answer()
	}
	w.WriteHeader(http.StatusAccepted)
}

// awaitStream returns the session's GET stream, or nil if ctx ends before one opens.
func (s *session) awaitStream(ctx context.Context) *link {
	for s.events.Load() == nil && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return s.events.Load()
}

func (s *Server) serveStream(w http.ResponseWriter, r *http.Request) {
	found := s.findSession(w, r, message{}, r.Header.Get(sessionHeader))
	if found == nil {
		return
	}
	events := &eventWriter{w: w, style: &s.script.HTTP}
	defer events.finish()
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		s.script.Journal.record(Resumed, id)
		events.write(": resumed\n\n")
		if held, ok := s.resumable.Load(id); ok && held.(*heldReply).emptyPolls.Add(-1) == -1 {
			events.send(held.(*heldReply).frame)
		}
		return
	}
	switch s.script.HTTP.Stream {
	case StreamCloses:
		events.write("")
	case StreamPings:
		events.write(": keep-alive\n\nevent: ping\ndata:\n\ndata:\n\nevent: ping\ndata: still here\n\n")
	case StreamWithholds:
		<-r.Context().Done()
	default:
		defer s.listen(events.link(), "{}")()
		events.write(": open\n\n")
		found.events.Store(events.link())
		defer found.events.Store(nil)
		<-r.Context().Done()
	}
}

// A heldReply waits for the client to resume its stream.
type heldReply struct {
	frame      string
	emptyPolls atomic.Int64
}

func (s *Server) breakStream(c *call, how string) {
	c.post.write(": working\n\n")
	switch how {
	case ResetStream:
		c.drop()
	case Resume, ResumeLate, NeverResume:
		id, held := rand.Text(), &heldReply{frame: resultFrame(c.id, textResult("written"))}
		if how == ResumeLate {
			held.emptyPolls.Store(EmptyPolls)
		}
		if how != NeverResume {
			s.resumable.Store(id, held)
		}
		c.post.write("id: " + id + "\nretry: 10\ndata:\n\n")
	}
}

func (s *Server) serveOlderStream(w http.ResponseWriter, r *http.Request) {
	ctx, drop := context.WithCancel(r.Context())
	defer drop()
	events := &eventWriter{w: w, style: &s.script.HTTP}
	defer events.finish()
	opened := s.newSession(&link{send: events.send, drop: drop})
	defer s.sessions.Delete(opened.id)
	events.sendEvent("endpoint", r.URL.Path+"/messages?session="+opened.id)
	defer s.listen(opened.events.Load(), "{}")()
	<-ctx.Done()
}

func (s *Server) serveOlderPost(w http.ResponseWriter, r *http.Request, m message) {
	found := s.findSession(w, r, m, r.URL.Query().Get("session"))
	if found == nil {
		return
	}
	s.acceptForStream(w, &call{message: m, link: found.events.Load(), ctx: s.closed, session: found, request: r})
}
