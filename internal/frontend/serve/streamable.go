package serve

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// keepAliveInterval keeps a client from giving up on a silent response. Node's fetch waits five minutes.
	keepAliveInterval = 30 * time.Second
)

// An endpoint serves streamable HTTP: with sessions to legacy clients, and without to modern ones.
type endpoint struct {
	server   *Server
	sessions sync.Map // id to *httpSession
}

type httpSession struct {
	*peer
	// streaming holds a token while a GET is open.
	streaming chan struct{}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(sessionHeader)
	found, _ := e.sessions.Load(id)
	session, _ := found.(*httpSession)
	version := r.Header.Get(versionHeader)
	switch {
	case id == "" && r.Method == http.MethodPost:
		e.postAlone(w, r)
	case id == "" || !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodDelete}, r.Method):
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "send a POST, or else a GET or DELETE with "+sessionHeader, http.StatusMethodNotAllowed)
	case session == nil || session.ctx.Err() != nil:
		http.Error(w, "Session not found", http.StatusNotFound)
	case version != "" && !slices.Contains(legacyVersions, version):
		http.Error(w, "a session cannot use that protocol version", http.StatusBadRequest)
	case r.Method == http.MethodDelete:
		session.leave()
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodGet:
		session.get(w, r)
	default:
		defer session.guest.Load().stay()()
		session.post(w, r, func() {})
	}
}

// postAlone serves a POST that has no session. It begins one if it is initialize.
func (e *endpoint) postAlone(w http.ResponseWriter, r *http.Request) {
	p, id := e.server.newPeer(), rand.Text()
	delivered := p.post(w, r, func() {
		if g := p.guest.Load(); g != nil {
			w.Header().Set(sessionHeader, id)
			e.sessions.Store(id, &httpSession{p, make(chan struct{}, 1)})
			context.AfterFunc(g.ctx, func() {
				p.leave()
				e.sessions.Delete(id)
			})
		}
	})
	// A modern client cancels by hanging up.
	if p.guest.Load() == nil || !delivered {
		p.leave()
	}
}

// post answers with JSON, or with an event stream once there is more to say than the
// reply. received is called before either. It reports false if the client hung up first.
func (p *peer) post(w http.ResponseWriter, r *http.Request, received func()) (delivered bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, host.MaxMessageBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		http.Error(w, tooLarge(), http.StatusRequestEntityTooLarge)
		return false
	}
	if err != nil {
		http.Error(w, "the request was cut short", http.StatusBadRequest)
		return false
	}
	stream, replied := newOutbox(), make(chan reply, 1)
	p.receive(bytes.TrimSpace(body), route{stream, r.Header}, func(r reply) { replied <- r })
	received()

	events := eventStream{w: w}
	answer, delivered := events.follow(r.Context(), stream, replied)
	rest := stream.take()
	switch {
	case !delivered:
	case answer.status == http.StatusAccepted:
		w.WriteHeader(answer.status)
	case answer.data == nil:
		events.write(rest...)
	case events.begun || len(rest) > 0:
		events.write(append(rest, answer.data)...)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.data) // The client may have gone.
	}
	return delivered
}

// get carries what belongs to no request.
func (s *httpSession) get(w http.ResponseWriter, r *http.Request) {
	select {
	case s.streaming <- struct{}{}:
		defer func() { <-s.streaming }()
	default:
		http.Error(w, "the session already has such a stream", http.StatusConflict)
		return
	}
	defer s.guest.Load().stay()()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	events := eventStream{w: w}
	events.write(s.unprompted.take()...)
	events.follow(ctx, s.unprompted, nil)
}

type eventStream struct {
	w     http.ResponseWriter
	begun bool
}

// follow writes what comes to an outbox, until there is a reply or ctx ends.
func (e *eventStream) follow(ctx context.Context, from *outbox, replied <-chan reply) (answer reply, ok bool) {
	for {
		select {
		case <-from.filled:
			e.write(from.take()...)
		case <-time.After(keepAliveInterval):
			e.write()
		case answer = <-replied:
			return answer, true
		case <-ctx.Done():
			return answer, false
		}
	}
}

// write sends a comment if there is no message. A failure ends the request's context.
func (e *eventStream) write(messages ...[]byte) {
	if !e.begun {
		e.begun = true
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("Cache-Control", "no-cache, no-transform")
	}
	if len(messages) == 0 {
		_, _ = io.WriteString(e.w, ":\n\n")
	}
	for _, message := range messages {
		_, _ = io.WriteString(e.w, "event: message\ndata: ")
		_, _ = e.w.Write(message)
		_, _ = io.WriteString(e.w, "\n\n")
	}
	_ = http.NewResponseController(e.w).Flush()
}
