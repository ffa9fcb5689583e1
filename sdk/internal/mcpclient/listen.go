package mcpclient

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
)

// acknowledgeTime is how long a modern server has to acknowledge a subscription of ours.
const acknowledgeTime = time.Second

// changingLists are the lists whose changes a server may announce.
var changingLists = []string{"tools", "prompts", "resources"}

// hasFilter reports whether a subscriptions/listen call says what it wants. One that
// does not hears all that belongs to no call, but for updates of single resources.
func (c *call) hasFilter() bool { return c.filter.Exists() }

func (c *call) subscribedURIs() (uris []string) {
	for _, uri := range c.filter.Get("resourceSubscriptions").Array() {
		uris = append(uris, uri.Str)
	}
	return uris
}

// wants reports whether a listener is to hear of a change that came on no stream of its own.
func (s *session) wants(c *call, method string, params []byte) bool {
	switch {
	case !c.hasFilter():
		return method != methodUpdated
	case s.peer.modern:
		return false // Its own subscription brings it.
	case method == methodUpdated:
		// The update may be of a part of the resource (schema 2025-11-25, ResourceUpdatedNotification).
		updated := rawjson.View(params).Get("uri").Str
		return slices.ContainsFunc(c.subscribedURIs(), func(uri string) bool {
			return updated == uri || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/")
		})
	}
	list := strings.TrimSuffix(strings.TrimPrefix(method, "notifications/"), "/list_changed")
	return c.filter.Get(gjson.Escape(list) + "ListChanged").Bool()
}

// listen serves subscriptions/listen with a server of either era, until ctx ends.
func (s *session) listen(ctx context.Context, c *call, params rawjson.Object) ([]byte, error) {
	switch {
	case !c.hasFilter():
		s.listenToAll(ctx, c)
	case s.peer.modern:
		return s.deliver(ctx, c, params)
	default:
		defer s.unsubscribe(c)
		if err := s.subscribeLegacy(ctx, c); err != nil {
			return nil, err
		}
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func (s *session) listenToAll(ctx context.Context, c *call) {
	s.markListening()
	acknowledge := func() { s.host.notify(methodAcknowledged, []byte("{}"), c.Id) }
	// The session's own subscription brings the changes of tools.
	if filter := s.changeFilter("prompts", "resources"); s.peer.modern && filter != nil {
		defer time.AfterFunc(acknowledgeTime, acknowledge).Stop()
		s.subscribe(ctx, c, filter)
	}
	acknowledge()
}

// changeFilter asks for the changes of those lists that the server announces.
func (s *session) changeFilter(lists ...string) (filter rawjson.Object) {
	for _, list := range lists {
		if s.offers(list + ".listChanged") {
			filter = filter.With(list+"ListChanged", []byte("true"))
		}
	}
	return filter
}

// subscribe keeps a modern server's change notices coming, unless it refuses. c may be nil.
func (s *session) subscribe(ctx context.Context, c *call, filter rawjson.Object) {
	ctx = context.WithValue(ctx, noRenewal{}, true)
	params := rawjson.Object{}.With("notifications", filter.Bytes())
	for delay := minListenDelay; ; delay = min(2*delay, maxListenDelay) {
		began := time.Now()
		_, err := s.peer.request(ctx, s.peer.newRequest(methodListen, params, c))
		if ctx.Err() != nil {
			return
		}
		if c == nil {
			s.host.notify(methodToolsChanged, nil, 0) // A change may go unheard now.
		}
		if time.Since(began) > maxListenDelay/2 {
			delay = minListenDelay
		}
		refused := err != nil && !mayPass(err) && !isUnauthorized(err)
		if refused || !system.Sleep(ctx, delay) {
			return
		}
	}
}

// subscribeLegacy subscribes to c's resources, and acknowledges what will be heard.
func (s *session) subscribeLegacy(ctx context.Context, c *call) error {
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	granted := slices.DeleteFunc(s.changeFilter(changingLists...), func(m rawjson.Member) bool { return !c.filter.Get(m.Name).Bool() })
	for _, uri := range c.subscribedURIs() {
		if err := s.requestAbout(ctx, methodSubscribe, uri); err != nil {
			return err
		}
		granted = granted.With("resourceSubscriptions", rawjson.Bytes(c.filter.Get("resourceSubscriptions")))
	}
	s.host.notify(methodAcknowledged, rawjson.Object{}.With("notifications", granted.Bytes()).Bytes(), c.Id)
	return nil
}

// unsubscribe ends those of c's subscriptions that no other listener has.
func (s *session) unsubscribe(c *call) {
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	s.calls.Delete(c.Id)
	ctx, cancel := context.WithTimeout(s.ctx, cancelTime)
	defer cancel()
	listeners, _ := s.callsInFlight()
	for _, uri := range c.subscribedURIs() {
		if !slices.ContainsFunc(listeners, func(other *call) bool { return slices.Contains(other.subscribedURIs(), uri) }) {
			_ = s.requestAbout(ctx, methodUnsubscribe, uri) // Nobody hears its updates either way.
		}
	}
}

func (s *session) requestAbout(ctx context.Context, method, uri string) error {
	_, err := s.peer.request(ctx, s.peer.newRequest(method, rawjson.Object{}.With("uri", plainjson.Quote(uri)), nil))
	return err
}
