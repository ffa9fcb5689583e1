package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/sdk/internal/pb"
)

const (
	// A response stream is resumed until this many tries in a row bring no new
	// event, or the larger number brings no message.
	maxFruitlessResumes = 2
	maxSilentResumes    = 5
	resumeDelay         = 250 * time.Millisecond

	// listenHeadStart is how long a first call waits for the listening stream,
	// so that its notices are heard. Some servers hold back its headers.
	listenHeadStart = 50 * time.Millisecond
	minListenDelay  = time.Second
	maxListenDelay  = time.Minute
	// drainTime is how long a server has to end a stream after its reply.
	drainTime = 20 * time.Millisecond
)

// await reads the response stream of req until the reply to id, and resumes
// the stream if it breaks. The request itself is never posted again.
func (t *httpTap) await(req *http.Request, resp *http.Response, id jsonrpc.ID, callID uint64) (*jsonrpc.Response, error) {
	ctx := req.Context()
	var position streamPosition
	for fruitless, silent := 0, 0; ; {
		before := position.lastID
		reply, heard, err := t.readStream(req, resp.Body, &position, id, callID)
		if reply != nil {
			finish(resp.Body)
			return reply, nil
		}
		_ = resp.Body.Close()

		fruitless, silent = fruitless+1, silent+1
		if position.lastID != before {
			fruitless = 0
		}
		// A server that sets retry is polling on purpose, and may go on to the deadline.
		if heard || fruitless == 0 && position.retry >= time.Second {
			silent = 0
		}
		_, final := errors.AsType[*pb.Error](err)
		if final || position.lastID == "" || req.Header.Get(versionHeader) >= modernRevision ||
			fruitless >= maxFruitlessResumes || silent > maxSilentResumes ||
			!sleep(ctx, cmp.Or(position.retry, resumeDelay)) {
			return nil, brokenError(err)
		}
		var resumeErr error
		if resp, resumeErr = getEvents(ctx, t.client, t.endpoint, req, position.lastID); resumeErr != nil {
			return nil, brokenError(err)
		}
	}
}

// readStream passes on the server's messages until the reply to id or an error.
func (t *httpTap) readStream(req *http.Request, body io.Reader, position *streamPosition, id jsonrpc.ID, callID uint64) (reply *jsonrpc.Response, heard bool, err error) {
	events := newEventReader(body, position)
	for {
		name, data, err := events.next()
		if errors.Is(err, errLongLine) {
			return nil, heard, tooLargeError()
		} else if err != nil {
			return nil, heard, err
		} else if name != "message" {
			continue
		}
		switch msg := decode(data).(type) {
		case *jsonrpc.Request:
			heard = true
			t.session.inbound(msg, callID, t.responder(req))
		case *jsonrpc.Response:
			if id.IsValid() && answers(msg, id) {
				return msg, true, nil
			}
		default:
			if got, ok := replyID(data); ok && got == id {
				return nil, heard, malformedError()
			}
		}
	}
}

// finish closes a stream that has given its reply. Reading to its end first,
// if that comes soon, saves the connection for the next request.
func finish(body io.ReadCloser) {
	timer := time.AfterFunc(drainTime, func() { _ = body.Close() })
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, body, errorBodyBytes)
	_ = body.Close()
}

// startListening opens the stream on which an older server speaks unasked. The
// channel is closed once that has had its head start.
func (t *httpTap) startListening(sessionID, revision string) <-chan struct{} {
	like := &http.Request{Header: http.Header{}}
	like.Header.Set(sessionHeader, sessionID)
	like.Header.Set(versionHeader, revision)
	headStart, tried := context.WithTimeout(context.Background(), listenHeadStart)
	go t.listen(like, tried)
	return headStart.Done()
}

// listen keeps that stream open. Its health is not the session's: losing it
// only means that a change may have gone unheard.
func (t *httpTap) listen(like *http.Request, tried func()) {
	ctx := context.WithValue(t.session.ctx, noRenewal{}, true)
	var position streamPosition
	for delay := minListenDelay; ; delay = min(2*delay, maxListenDelay) {
		opened := time.Now()
		resp, err := getEvents(ctx, t.client, t.endpoint, like, position.lastID)
		tried()
		if err == nil {
			_, _, err = t.readStream(like, resp.Body, &position, jsonrpc.ID{}, 0)
			_ = resp.Body.Close()
			if ctx.Err() == nil {
				t.session.host.notify(methodToolsChanged, nil, 0)
			}
		}
		if status := httpStatus(err); errors.Is(err, errNoStream) || status == http.StatusMethodNotAllowed || status == http.StatusNotFound {
			return
		}
		if time.Since(opened) > maxListenDelay/2 {
			delay = minListenDelay
		}
		hclog.Default().Debug("the listening stream ended", "error", err)
		if !sleep(ctx, max(position.retry, delay+rand.N(delay/2))) {
			return
		}
	}
}
