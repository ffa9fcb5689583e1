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

// An Elicitation is a server's question to the user: a form, or a page to visit.
type Elicitation struct {
	// Connection is who asks. The user must be told.
	Connection string `json:"connectionId"`
	Message    string `json:"message"`
	// Schema describes the form: an object of strings, numbers, booleans and
	// choices. Its text is the server's own, and has not been cleaned.
	Schema json.RawMessage `json:"requestedSchema,omitempty"`
	// URL is the page, https or on loopback. Show it whole, and open it only with consent.
	URL string `json:"url,omitempty"`

	// Method and Params are the server's request, which need not be for a form. They
	// take the place of Message, Schema and URL for a verbatim [Relay].
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
}

// An Action is what the user made of an [Elicitation].
type Action string

// The actions.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel"
)

// An Answer is the user's reply to an [Elicitation].
type Answer struct {
	Action Action `json:"action"`
	// Content is the accepted form, a JSON object. Fields left out get their defaults.
	Content json.RawMessage `json:"content,omitempty"`

	// Result or Refusal, a JSON-RPC error, answers an Elicitation that has a Method.
	Result  json.RawMessage `json:"result,omitempty"`
	Refusal json.RawMessage `json:"refusal,omitempty"`
}

func elicit(ctx context.Context, id string, params json.RawMessage, ask func(context.Context, Elicitation) (Answer, error)) (json.RawMessage, error) {
	request := rawjson.View(params)
	question := Elicitation{Connection: id, Message: termtext.Clean(request.Get("message").Str)}
	if request.Get("mode").Str == "url" {
		question.URL = request.Get("url").Str
		if !SafeToOpen(question.URL) {
			return resolve.Marshal(Answer{Action: Decline}), nil
		}
	} else if schema := request.Get("requestedSchema"); schema.Raw != "null" {
		question.Schema = rawjson.Bytes(schema)
	}

	answer, err := ask(ctx, question)
	switch {
	case err != nil:
		return nil, err
	case answer.Action != Accept && answer.Action != Decline && answer.Action != Cancel:
		return nil, errors.New("the answer's action must be accept, decline or cancel")
	case answer.Action != Accept || question.URL != "":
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
	return u.Scheme == "https" || (u.Scheme == "http" && sdk.IsLoopback(u.Hostname()))
}
