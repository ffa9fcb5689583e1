package host

import "encoding/json"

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
