package testserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// A session is one client's state. Over sessionless HTTP all clients share one.
type session struct {
	id        string
	handshake atomic.Pointer[handshake]
	count     atomic.Int64
	lastAsked atomic.Int64
	running   sync.Map             // request id → context.CancelFunc
	asked     sync.Map             // id of our own request → chan string
	events    atomic.Pointer[link] // its GET stream, while one is open
	logLevel  atomic.Pointer[string]
}

type handshake struct{ version, capabilities string }

// A link carries frames to the client.
type link struct {
	send func(frame string)
	drop func()
	// deafen stops reading from the client. It is nil over HTTP.
	deafen func()
}

// A call is one request being answered.
type call struct {
	message
	*link
	ctx     context.Context
	script  *Script
	session *session
	request *http.Request // nil on stdio
	post    *eventWriter  // nil unless the transport is streamable HTTP
}

func (c *call) modern() bool { return c.meta("protocolVersion").Str >= modernVersion }

func (c *call) arg(name string) gjson.Result { return c.params.Get("arguments." + name) }

// reply sends a result with at least one member, as its era would have it.
func (c *call) reply(result string) {
	if c.modern() {
		result = `{"resultType":"complete",` + result[1:]
	}
	c.replyVerbatim(result)
}

// replyCacheable adds the cache hint, which 2026-07-28 requires.
func (c *call) replyCacheable(result string) {
	if c.modern() || c.script.TTLMs > 0 {
		result = fmt.Sprintf(`{"ttlMs":%d,"cacheScope":"private",%s`, c.script.TTLMs, result[1:])
	}
	c.reply(result)
}

func (c *call) replyVerbatim(result string) {
	switch {
	case c.script.IDLast:
		c.send(`{"result":` + result + `,"jsonrpc":"2.0","id":` + c.id + `}`)
	case c.script.Envelope != "":
		c.send(strings.NewReplacer("${id}", c.id, "${result}", result).Replace(c.script.Envelope))
	default:
		c.send(resultFrame(c.id, result))
	}
}

func (c *call) fail(code int, text string) { c.send(errorFrame(c.id, code, text, "")) }

// refuse fails a request that was not acceptable, which HTTP also marks with 400.
func (c *call) refuse(code int, text, data string) {
	if c.post != nil {
		c.post.status = http.StatusBadRequest
	}
	c.send(errorFrame(c.id, code, text, data))
}

func (c *call) record(event string) { c.script.Journal.record(event, c.params.Get("name").Str) }

// ask sends the client a request and returns the whole reply, or "" if the call
// ends first.
func (c *call) ask(method, params string) string {
	id := fmt.Sprintf(`"ask-%d"`, c.session.lastAsked.Add(1))
	answer := make(chan string, 1)
	c.session.asked.Store(id, answer)
	defer c.session.asked.Delete(id)
	c.send(requestFrame(id, method, params))
	select {
	case reply := <-answer:
		return reply
	case <-c.ctx.Done():
		return ""
	}
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(id|header:[\w-]+)\}|\$[A-Z][A-Z0-9_]+`)
})

// expand fills in $VARIABLE, ${id} and ${header:Name}.
func expand(text, id string, r *http.Request) string {
	return placeholder().ReplaceAllStringFunc(text, func(match string) string {
		name := strings.Trim(match, "${}")
		switch header, isHeader := strings.CutPrefix(name, "header:"); {
		case name == "id":
			return cmp.Or(id, "null")
		case isHeader && r != nil:
			return r.Header.Get(header)
		}
		return os.Getenv(name)
	})
}
