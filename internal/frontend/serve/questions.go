package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// answerTimeout is how long a question waits for the client.
const answerTimeout = 15 * time.Minute

// An asker sends a client a request in the way of its era, and returns its Result or Refusal.
type asker func(ctx context.Context, method string, params []byte) (host.Answer, error)

const (
	// approvalOpening begins no question of a server's; see [attributed].
	approvalOpening = "Approval for prime"
	approvalForm    = `{"type":"object","properties":{"confirm":{"type":"boolean","title":"Run this call"}},"required":["confirm"]}`
)

// approve asks the client's user whether a call may run.
func (ask asker) approve(ctx context.Context, call host.Approval) (bool, error) {
	answer, err := ask(ctx, methodElicit, form(approvalOpening+"\n\n"+call.Text(), []byte(approvalForm)))
	result := rawjson.View(answer.Result)
	return result.Get("action").Str == string(host.Accept) && result.Get("content.confirm").Type == gjson.True, err
}

func form(message string, schema []byte) []byte {
	return rawjson.Object{}.With("mode", []byte(`"form"`)).With("message", plainjson.Quote(message)).With("requestedSchema", schema).Bytes()
}

func (r *request) takesPages() bool { return r.capabilities.Get("elicitation.url").IsObject() }

func (r *request) takesForms() bool {
	// A client that names neither mode takes forms.
	modes := r.capabilities.Get("elicitation")
	return modes.Get("form").IsObject() || (modes.IsObject() && !r.takesPages())
}

func (r *request) canShow(isPage bool) bool {
	if isPage {
		return r.takesPages()
	}
	return r.takesForms()
}

// putQuestion asks the client a server's question. One that it cannot show is cancelled.
func (c *caller) putQuestion(ctx context.Context, r *request, ask asker, q host.Elicitation) (host.Answer, error) {
	if q.Method != "" {
		return c.putVerbatim(ctx, r, ask, q)
	}
	cancelled := host.Answer{Action: host.Cancel}
	if !r.canShow(q.URL != "") {
		return cancelled, nil
	}
	answer, err := ask(ctx, methodElicit, r.elicitationParams(q))
	if err != nil || answer.Result == nil {
		return cancelled, nil
	}
	result := rawjson.View(answer.Result)
	answer = host.Answer{Action: host.Action(result.Get("action").Str)}
	if content := result.Get("content"); content.IsObject() {
		answer.Content = rawjson.Bytes(content)
	}
	return answer, nil
}

// elicitationParams names the connection that asks, since the client can only name prime.
func (r *request) elicitationParams(q host.Elicitation) []byte {
	message := q.Connection + ": " + q.Message
	if q.URL != "" {
		page := rawjson.Object{}.With("mode", []byte(`"url"`)).With("message", plainjson.Quote(message)).With("url", plainjson.Quote(q.URL))
		return r.withElicitationID(page).Bytes()
	}
	if q.Schema == nil {
		return form(message, []byte(`{"type":"object","properties":{}}`))
	}
	return form(message, q.Schema)
}

// withElicitationID adds what the question for a page needs in the legacy era alone.
func (r *request) withElicitationID(page rawjson.Object) rawjson.Object {
	if r.isModern() {
		return page
	}
	return page.WithDefault("elicitationId", plainjson.Quote(rand.Text()))
}

// putVerbatim asks the client a bare server's own request.
func (c *caller) putVerbatim(ctx context.Context, r *request, ask asker, q host.Elicitation) (host.Answer, error) {
	if q.Method != methodElicit {
		if r.isModern() && (q.Method != methodListRoots || !c.offersRoots()) {
			refusal, err := plainjson.Marshal(rpcErrorf(jsonrpc.CodeMethodNotFound, "method not found"))
			return host.Answer{Refusal: refusal}, err
		}
		return ask(ctx, q.Method, q.Params)
	}

	params := attributed(q.Connection, q.Params)
	isPage := rawjson.View(params.Get("mode")).Str == "url"
	// A legacy client can refuse for itself, and its own server knew what it takes.
	if !r.canShow(isPage) && (c.own == nil || r.isModern()) {
		return host.Answer{Result: []byte(`{"action":"cancel"}`)}, nil
	}
	if isPage {
		params = r.withElicitationID(params)
	}
	return ask(ctx, methodElicit, params.Bytes())
}

// attributed names a bare server in a question that could be taken for prime's own.
func attributed(connection string, params json.RawMessage) rawjson.Object {
	members := rawjson.ParseObject(params)
	message := rawjson.View(members.Get("message")).Str
	// Only the letters count, since other characters may not show.
	letters := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(message))
	if !strings.Contains(letters, "approvalfor"+serverName) && !strings.Contains(letters, "wantstocall") {
		return members
	}
	return without(members, "message").With("message", plainjson.Quote(connection+": "+message))
}
