package serve

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const (
	// A subscription whose server has ended is made again after a pause that grows between these.
	minResubscribe = time.Second
	maxResubscribe = time.Minute
	// relistInterval spaces out the listings of a server that keeps announcing changes.
	relistInterval = time.Second

	metaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// The lists whose changes are announced, by their names in a server's capabilities.
const (
	toolList     = "tools"
	promptList   = "prompts"
	resourceList = "resources"
)

func listChanged(list string) string { return "notifications/" + list + "/list_changed" }

// A listener is one run of [host.Host.Listen].
type listener struct {
	// begun is closed at the acknowledgement, and ended once err is set.
	begun, ended chan struct{}
	err          error
}

func newListener() *listener {
	return &listener{begun: make(chan struct{}), ended: make(chan struct{})}
}

// listen gives hear all but the acknowledgement, until ctx or the connection ends.
func (c *caller) listen(ctx context.Context, l *listener, params bridge.Params, opts host.CallOptions, hear hearer) {
	defer close(l.ended)
	begin := sync.OnceFunc(func() { close(l.begun) })
	opts.Notice = func(text string) { c.remember(text) }
	opts.Relay = &host.Relay{Verbatim: c.opts.Bare, Hear: func(method string, params json.RawMessage) {
		if method == methodAcknowledged {
			begin()
		} else {
			hear(method, withSubscription(params, nil))
		}
	}}
	_, l.err = daemon.Do(ctx, c.client, bridge.Listen, params, &opts)
}

// await returns nil once the listener has begun, or else why it did not.
func (l *listener) await(ctx context.Context) error {
	select {
	case <-l.begun:
	case <-l.ended:
	case <-ctx.Done():
	}
	select {
	case <-l.begun:
		return nil
	case <-l.ended:
		return l.err
	default:
		return ctx.Err()
	}
}

// follow opens a connection, and hears what its server says unprompted for as long
// as that copy runs. In the session, that also keeps it from being ended as idle.
func (c *caller) follow(ctx context.Context, id string) error {
	found, ok := c.followed.Load(id)
	if !ok {
		if found, ok = c.followed.LoadOrStore(id, newListener()); !ok {
			go c.runFollower(id, found.(*listener))
		}
	}
	if err := found.(*listener).await(ctx); err != nil {
		c.followed.CompareAndDelete(id, found)
		return unsent{err}
	}
	return nil
}

func (c *caller) runFollower(id string, l *listener) {
	defer c.followed.CompareAndDelete(id, l)
	if c.opts.Bare {
		defer c.bareInfo.Store(nil)
		c.listen(c.ctx, l, bridge.Params{Connection: id}, host.CallOptions{Elicit: c.askUnprompted}, c.hearBare)
		return
	}

	changed := make(chan struct{}, 1)
	if isKeptAlive(c.host, id) {
		go c.relist(id, changed, l.ended)
	}
	c.listen(c.ctx, l, bridge.Params{Connection: id}, host.CallOptions{}, func(method string, params json.RawMessage) {
		switch method {
		case listChanged(toolList):
			select {
			case changed <- struct{}{}:
			default:
			}
		case listChanged(promptList), listChanged(resourceList):
			c.announce(method)
		case methodLog:
			if !c.isModern() && c.wantsLog(params) {
				c.peer.unprompted.post(outgoing("", method, params))
			}
		}
	})
}

// relist has the session store a server's changed tools, which the directory then
// announces. The host does that by itself for its own servers.
func (c *caller) relist(id string, changed, ended <-chan struct{}) {
	for {
		select {
		case <-changed:
		case <-ended:
			return
		}
		// The next call reports a failure.
		_, _ = daemon.Do(c.ctx, c.client, bridge.Tools, bridge.Params{Connection: id, Brief: true}, nil)
		system.Sleep(c.ctx, relistInterval)
	}
}

// announce tells the client that one of prime's lists has changed.
func (g *guest) announce(method string) {
	if !g.isModern() {
		g.peer.unprompted.post(outgoing("", method, nil))
		return
	}
	list := strings.TrimSuffix(strings.TrimPrefix(method, "notifications/"), "/list_changed")
	for key := range g.listening.Range {
		if r := key.(*request); r.param("notifications").Get(list + "ListChanged").Bool() {
			r.notifySubscriber(method, nil)
		}
	}
}

func (r *request) notifySubscriber(method string, params json.RawMessage) {
	r.notify(method, withSubscription(params, rawjson.Bytes(r.id)))
}

// withSubscription names the subscription that a notification belongs to, or none if id is nil.
func withSubscription(params json.RawMessage, id []byte) json.RawMessage {
	members := rawjson.ParseObject(params)
	meta := rawjson.ParseObject(members.Get("_meta"))
	switch {
	case id != nil:
		return members.With("_meta", meta.With(metaSubscription, id).Bytes()).Bytes()
	case meta.Get(metaSubscription) == nil:
		return params
	case len(meta) == 1:
		return without(members, "_meta").Bytes()
	}
	return members.With("_meta", without(meta, metaSubscription).Bytes()).Bytes()
}

// serveListen serves a modern client's subscription to prime's own lists and to resources.
func (c *caller) serveListen(ctx context.Context, r *request) (json.RawMessage, error) {
	filter := r.param("notifications")
	var granted rawjson.Object
	for _, list := range []string{toolList, promptList, resourceList} {
		if filter.Get(list + "ListChanged").Bool() {
			granted = granted.With(list+"ListChanged", []byte("true"))
		}
	}
	// The acknowledgement must come first, and leaves out what was refused.
	var acknowledging sync.Mutex
	acknowledged := false
	var uris []json.RawMessage
	for _, uri := range filter.Get("resourceSubscriptions").Array() {
		err := c.watchResource(ctx, ctx, uri.Str, func(method string, params json.RawMessage) {
			acknowledging.Lock()
			defer acknowledging.Unlock()
			if acknowledged {
				r.notifySubscriber(method, params)
			}
		})
		if err == nil {
			uris = append(uris, rawjson.Bytes(uri))
			granted = granted.With("resourceSubscriptions", arrayOf(uris))
		}
	}
	acknowledging.Lock()
	r.notifySubscriber(methodAcknowledged, rawjson.Object{}.With("notifications", granted.Bytes()).Bytes())
	acknowledged = true
	acknowledging.Unlock()

	c.listening.Store(r, true)
	defer c.listening.Delete(r)
	<-ctx.Done()
	return withSubscription(nil, rawjson.Bytes(r.id)), nil
}

// subscribe serves a legacy client's resources/subscribe.
func (c *caller) subscribe(ctx context.Context, r *request) (json.RawMessage, error) {
	uri := r.param("uri").Str
	lifetime, cancel := context.WithCancel(c.ctx)
	err := c.watchResource(ctx, lifetime, uri, func(method string, params json.RawMessage) {
		if lifetime.Err() == nil {
			c.peer.unprompted.post(outgoing("", method, params))
		}
	})
	if err != nil {
		cancel()
		return nil, err
	}
	if earlier, had := c.subscribed.Swap(uri, cancel); had {
		earlier.(context.CancelFunc)()
	}
	return []byte("{}"), nil
}

func (g *guest) unsubscribe(r *request) (json.RawMessage, error) {
	if cancel, had := g.subscribed.LoadAndDelete(r.param("uri").Str); had {
		cancel.(context.CancelFunc)()
	}
	return []byte("{}"), nil
}

// watchResource returns once a resource's server has agreed to tell of its updates,
// or ctx ends. hear then gets them until lifetime ends, from each new copy of the server.
func (c *caller) watchResource(ctx, lifetime context.Context, served string, hear hearer) error {
	connection, uri, err := c.openResource(ctx, served)
	if err != nil {
		return err
	}
	params := bridge.Params{Connection: connection, Arguments: []byte(`{"notifications":{"resourceSubscriptions":[` + quote(uri) + "]}}")}
	hearAsServed := func(method string, update json.RawMessage) {
		if served != uri {
			updated := qualify(connection, rawjson.View(update).Get("uri").Str)
			update = rawjson.ParseObject(update).With("uri", plainjson.Quote(updated)).Bytes()
		}
		hear(method, update)
	}
	first := newListener()
	go func() {
		c.listen(lifetime, first, params, host.CallOptions{}, hearAsServed)
		for pause := minResubscribe; first.await(lifetime) == nil && system.Sleep(lifetime, pause); pause = min(2*pause, maxResubscribe) {
			c.listen(lifetime, newListener(), params, host.CallOptions{}, hearAsServed)
		}
	}()
	return first.await(ctx)
}
