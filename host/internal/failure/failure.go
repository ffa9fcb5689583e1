// Package failure describes what went wrong as data: which connection, at which
// step, what the server said, and what would help.
package failure

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rank"
)

// A Remedy is an error's Hint as data, for a front end that has its own words or buttons.
type Remedy struct {
	Kind      RemedyKind `json:"kind"`
	Variables []string   `json:"variables,omitempty"`
	// URLs are https or on loopback. Open one only with the user's consent.
	URLs []string `json:"urls,omitempty"`
}

// An Error names the thing that failed, the cause and the next step. When the host
// returns one, its text is free of control codes and of the secrets of its
// connection. Its methods return changed copies, so one can be shared.
type Error struct {
	Code Code `json:"code"`
	// Message may end in indented lines of the server's own output.
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Timeout is set if a deadline was the cause.
	Timeout bool `json:"timeout,omitempty"`
	// RPCCode, RPCMessage and RPCData are those of a JSON-RPC error.
	RPCCode    int64           `json:"rpcCode,omitempty"`
	RPCMessage string          `json:"rpcMessage,omitempty"`
	RPCData    json.RawMessage `json:"rpcData,omitempty"`
	// Connection and Step say where it happened, if it concerns a connection.
	Connection string `json:"connectionId,omitempty"`
	Step       Step   `json:"step,omitempty"`
	// ServerText is the server's own output, which Message ends in.
	ServerText string `json:"serverText,omitempty"`
	// ApprovalID names the waiting call, with the code [ApprovalRequired].
	ApprovalID string `json:"approvalId,omitempty"`
	// Remedy is nil if no action is known to help.
	Remedy *Remedy `json:"remedy,omitempty"`

	// Until the error is [Worded], Message is the cause alone. prefixed is set if
	// that does not name the connection.
	prefixed, worded bool
}

// New makes an error.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.prefixed {
		return e.Connection + ": " + e.Message
	}
	return e.Message
}

// Unwrap returns context.Canceled or context.DeadlineExceeded if that was the
// cause. Any other cause could hold a secret.
func (e *Error) Unwrap() error {
	switch {
	case e.Code == Interrupted:
		return context.Canceled
	case e.Timeout:
		return context.DeadlineExceeded
	}
	return nil
}

// RemedyKind is that of the remedy, or empty if there is none.
func (e *Error) RemedyKind() RemedyKind {
	if e.Remedy == nil {
		return ""
	}
	return e.Remedy.Kind
}

// In says where the failure happened, and begins the message with the connection.
func (e Error) In(connection string, step Step) *Error {
	e.Connection, e.Step, e.prefixed = connection, step, true
	return &e
}

// About is In for a cause that already names the connection.
func (e Error) About(connection string, step Step) *Error {
	e.Connection, e.Step, e.prefixed = connection, step, false
	return &e
}

// WithCode gives the error another code.
func (e Error) WithCode(code Code) *Error {
	e.Code = code
	return &e
}

// WithHint says what the user can do.
func (e Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return &e
}

// WithRemedy is WithHint for advice that a program can act on too.
func (e Error) WithRemedy(kind RemedyKind, format string, args ...any) *Error {
	e.Remedy = &Remedy{Kind: kind}
	return e.WithHint(format, args...)
}

// WithVariables names the variables that the error's remedy applies to.
func (e Error) WithVariables(names ...string) *Error {
	e.Remedy = &Remedy{Kind: e.RemedyKind(), Variables: names}
	return &e
}

// Advise adds the remedy of that kind for the error's connection, in its usual words.
func (e Error) Advise(kind RemedyKind) *Error {
	run := func(command, purpose string) string {
		return fmt.Sprintf(`Run "%s" to %s.`, program.Command(command, e.Connection), purpose)
	}
	var advice string
	switch kind {
	case Login:
		advice = run("login", "connect it")
	case Enable:
		advice = run("enable", "switch it on")
	case Doctor:
		advice = run("doctor", "find the broken step")
	case Review:
		advice = run("review", "see what has changed")
	case CheckEffect:
		// This matters more than whatever else there is to say.
		advice, e.Hint = e.Hint, "The tool may have run. Check its effect before you call it again."
	}
	return e.WithRemedy(kind, "%s", strings.TrimSpace(e.Hint+" "+advice))
}

// Suggest puts the nearest of candidates, if one is near, before the hint.
func (e Error) Suggest(name string, candidates []string) *Error {
	if near := rank.Nearest(name, candidates); near != "" {
		e.Hint = fmt.Sprintf("Did you mean %q? %s", near, e.Hint)
	}
	return &e
}
