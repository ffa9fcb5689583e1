package host

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/prime-mcp/prime/internal/base/termtext"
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
}

func elicit(ctx context.Context, id string, params json.RawMessage, ask func(context.Context, Elicitation) (Answer, error)) (json.RawMessage, error) {
	question := Elicitation{
		Connection: id,
		Message:    termtext.Clean(view(params).Get("message").Str),
		Schema:     member(params, "requestedSchema"),
	}
	if view(params).Get("mode").Str == "url" {
		if question.Schema, question.URL = nil, view(params).Get("url").Str; !safeToOpen(question.URL) {
			return marshal(Answer{Action: Decline}), nil
		}
	}
	answer, err := ask(ctx, question)
	switch {
	case err != nil:
		return nil, err
	case answer.Action != Accept && answer.Action != Decline && answer.Action != Cancel:
		return nil, errors.New("the answer's action must be accept, decline or cancel")
	case answer.Action != Accept || question.URL != "":
		return marshal(Answer{Action: answer.Action}), nil
	}

	content := map[string]json.RawMessage{}
	for name, field := range view(question.Schema).Get("properties").ForEach {
		if value := field.Get("default"); value.Exists() {
			content[name.Str] = json.RawMessage(value.Raw)
		}
	}
	if answer.Content != nil && (json.Unmarshal(answer.Content, &content) != nil || content == nil) {
		return nil, errors.New("the answer's content must be a JSON object")
	}
	return marshal(Answer{Action: Accept, Content: marshal(content)}), nil
}
