package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const (
	// defaultRetry is the pause before a stream is resumed, if the server names none.
	defaultRetry = 250 * time.Millisecond
	// maxUnreachablePolls in a row mean that the server is gone, not busy.
	maxUnreachablePolls = 8

	// listenHeadStart is how long the first request waits for the listening stream,
	// on which its notices or its reply may come. Its headers may never come: see
	// the quirk "GET stream withholds headers" in testserver.
	listenHeadStart = 50 * time.Millisecond
	minListenDelay  = time.Second
	maxListenDelay  = time.Minute
)

// resume polls a response stream that ended before its reply, for as long as
// the caller waits. It never posts r again.
func (l *httpLink) resume(ctx context.Context, r *request, position *streamPosition) error {
	ctx = context.WithValue(ctx, delivers{}, nil)
	var pause backoff
	for unreachable := 0; system.Sleep(ctx, max(cmp.Or(position.retry, defaultRetry), pause.next())); {
		resp, err := l.get(ctx, position)
		if err != nil {
			unreachable++
			if httpStatus(err) != 0 {
				unreachable = 0
			}
			if !mayPass(err) || unreachable == maxUnreachablePolls {
				return cannotResumeError(err)
			}
			continue
		}
		unreachable = 0
		heard, err := l.readBody(resp, r, position)
		switch {
		case r.isAnswered():
			return nil
		case wireError(err) != nil:
			return unknownOutcome(err)
		case heard:
			pause.reset()
		}
	}
	return ctx.Err()
}

func cannotResumeError(cause error) *pb.Error {
	e := unknownOutcome(cause)
	e.Message = "the stream ended before the server replied, and cannot be resumed: " + e.Message
	return e
}

// A listener keeps open the GET stream, on which a legacy server speaks unasked.
// Its health is not the session's: losing it means that a change may go unheard.
type listener struct {
	link  *httpLink
	start func()
	// opened ends once the stream is open, was refused, or has had its head start.
	opened     context.Context
	markOpened context.CancelFunc
	// needed cuts short the pause before the stream is reopened.
	needed chan struct{}
	// gone is closed if the server offers no such stream.
	gone chan struct{}
}

func newListener(link *httpLink) *listener {
	l := &listener{link: link, needed: make(chan struct{}, 1), gone: make(chan struct{})}
	l.opened, l.markOpened = context.WithCancel(context.Background())
	l.start = sync.OnceFunc(func() {
		time.AfterFunc(listenHeadStart, l.markOpened)
		go l.run()
	})
	return l
}

// await waits for a reply that was not in the response to its request.
func (l *listener) await(ctx context.Context, r *request) error {
	l.start()
	select {
	case l.needed <- struct{}{}:
	default:
	}
	select {
	case <-r.answered.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-l.gone:
		return unknownOutcome(pb.Errorf(pb.Error_UNAVAILABLE, "the server accepted the request without a reply, and offers no event stream to send one on"))
	}
}

func (l *listener) run() {
	defer close(l.gone)
	ctx := context.WithValue(l.link.peer.ctx, noRenewal{}, true)
	var position streamPosition
	for delay := minListenDelay; ; delay = min(2*delay, maxListenDelay) {
		began := time.Now()
		heard, err := l.listen(ctx, &position)
		hclog.Default().Debug("the listening stream ended", "error", err)
		if isNoStream(err) {
			return
		}
		if heard || time.Since(began) > maxListenDelay/2 {
			delay = minListenDelay
		}
		pause := max(position.retry, delay+rand.N(delay/2))
		if heard && position.retry > 0 {
			pause = max(position.retry, defaultRetry) // The server wants to be polled.
		}
		select {
		case <-time.After(pause):
		case <-l.needed:
		case <-ctx.Done():
			return
		}
	}
}

// listen reads the stream once, to its end.
func (l *listener) listen(ctx context.Context, position *streamPosition) (heard bool, err error) {
	resp, err := l.link.get(ctx, position)
	l.markOpened()
	if err != nil {
		return false, err
	}
	heard, err = l.link.readBody(resp, nil, position)
	labelled := mediaType(resp) == eventStreamType
	unreadable := wireError(err) != nil || errors.Is(err, errNoBody)
	if !labelled && !heard && unreadable {
		return false, errNoStream
	}
	if ctx.Err() == nil {
		l.link.peer.session.host.notify(methodToolsChanged, nil, 0) // A change may go unheard now.
	}
	return heard, err
}

var errNoStream = pb.Errorf(pb.Error_UNAVAILABLE, "the server offers no event stream")

func isNoStream(err error) bool {
	status := httpStatus(err)
	return errors.Is(err, errNoStream) || status == http.StatusMethodNotAllowed || status == http.StatusNotFound
}
