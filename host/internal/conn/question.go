package conn

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/sdk"
)

// A Question is a server's elicitation: a form, or a page to visit.
type Question struct {
	Message string
	Schema  json.RawMessage
	URL     string
}

// An Answer is the result of an elicitation.
type Answer struct {
	Action  string          `json:"action"`
	Content json.RawMessage `json:"content,omitempty"`
}

func elicit(ctx context.Context, params json.RawMessage, ask func(context.Context, Question) (Answer, error)) (json.RawMessage, error) {
	request := rawjson.View(params)
	question := Question{Message: termtext.Clean(request.Get("message").Str)}
	if request.Get("mode").Str == "url" {
		question.URL = request.Get("url").Str
		if !SafeToOpen(question.URL) {
			return resolve.Marshal(Answer{Action: "decline"}), nil
		}
	} else if schema := request.Get("requestedSchema"); schema.Raw != "null" {
		question.Schema = rawjson.Bytes(schema)
	}

	answer, err := ask(ctx, question)
	switch {
	case err != nil:
		return nil, err
	case answer.Action != "accept" && answer.Action != "decline" && answer.Action != "cancel":
		return nil, errors.New("the answer's action must be accept, decline or cancel")
	case answer.Action != "accept" || question.URL != "":
		return resolve.Marshal(Answer{Action: answer.Action}), nil
	}
	answer.Content, err = withDefaults(answer.Content, question.Schema)
	return resolve.Marshal(answer), err
}

// withDefaults adds the default of each field that content leaves out, after its own members.
func withDefaults(content, schema json.RawMessage) (json.RawMessage, error) {
	if content != nil && (!json.Valid(content) || !rawjson.View(content).IsObject()) {
		return nil, errors.New("the answer's content must be a JSON object")
	}
	var members []string
	given := map[string]bool{}
	for name, value := range rawjson.View(content).ForEach {
		given[name.Str] = true
		members = append(members, name.Raw+":"+value.Raw)
	}
	for name, field := range rawjson.View(schema).Get("properties").ForEach {
		if value := field.Get("default"); value.Exists() && name.Raw != "" && !given[name.Str] {
			members = append(members, name.Raw+":"+value.Raw)
		}
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}"), nil
}

// SafeToOpen reports whether a URL from a server or a plugin may go to a browser.
func SafeToOpen(raw string) bool {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.ContainsFunc(raw, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }) {
		return false
	}
	return u.Scheme == "https" || u.Scheme == "http" && sdk.IsLoopback(u.Hostname())
}
