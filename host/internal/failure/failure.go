// Package failure describes what went wrong as data: which connection, at which
// step, what the server said, and what would help. Package host words it.
package failure

import (
	"encoding/json"
	"fmt"

	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A Code is the sort of failure.
type Code string

// Package host documents each code.
const (
	Failed          Code = "failed"
	RPC             Code = "rpc_error"
	Usage           Code = "usage"
	InvalidSettings Code = "invalid_settings"
	NotFound        Code = "not_found"
	Credentials     Code = "credentials_unavailable"
	Excluded        Code = "tool_excluded"
	Disabled        Code = "disabled"
	Tool            Code = "tool_error"
	Startup         Code = "startup_failed"
	Discovery       Code = "discovery_failed"
	OutcomeUnknown  Code = "outcome_unknown"
	Interrupted     Code = "interrupted"
)

// A Step is a stage in the use of a connection.
type Step string

// Package host documents each step.
const (
	StepSettings  Step = "settings"
	StepPlugins   Step = "plugins"
	StepVariables Step = "variables"
	StepSignIn    Step = "sign-in"
	StepStart     Step = "start"
	StepList      Step = "list"
	StepRequest   Step = "request"
	StepCall      Step = "call"
)

// A Remedy is the sort of action that would help.
type Remedy string

// Package host documents each remedy.
const (
	Login         Remedy = "login"
	SetVariables  Remedy = "set_variables"
	Enable        Remedy = "enable"
	Setup         Remedy = "setup"
	InstallPlugin Remedy = "install_plugin"
	RebuildPlugin Remedy = "rebuild_plugin"
	EditSettings  Remedy = "edit_settings"
	Replace       Remedy = "replace"
	StoreSecret   Remedy = "store_secret"
	FixArguments  Remedy = "fix_arguments"
	RaiseTimeout  Remedy = "raise_timeout"
	CheckEffect   Remedy = "check_effect"
	Visit         Remedy = "visit"
	Doctor        Remedy = "doctor"
)

// An Error is one failure. Its methods return changed copies, so one can be shared.
type Error struct {
	Code       Code
	Connection string
	Step       Step
	// Cause is one line.
	Cause string
	// ServerText is what the server or a plugin printed or answered.
	ServerText string

	Remedy Remedy
	Hint   string
	// Variables and URLs are what the remedy applies to.
	Variables, URLs []string

	RPCCode int64
	RPCData json.RawMessage
	// Context is context.Canceled or context.DeadlineExceeded, if that was the cause.
	Context error

	// prefixed is set if Cause does not itself name the connection.
	prefixed bool
}

// New makes an error.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Cause: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.prefixed {
		return e.Connection + ": " + e.Cause
	}
	return e.Cause
}

func (e *Error) Unwrap() error { return e.Context }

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
func (e Error) WithRemedy(remedy Remedy, format string, args ...any) *Error {
	e.Remedy = remedy
	return e.WithHint(format, args...)
}

// WithVariables names the variables that the remedy applies to.
func (e Error) WithVariables(names ...string) *Error {
	e.Variables = names
	return &e
}

// Suggest puts the nearest of candidates, if one is near, before the hint.
func (e Error) Suggest(name string, candidates []string) *Error {
	if near := rank.Nearest(name, candidates); near != "" {
		e.Hint = fmt.Sprintf("Did you mean %q? %s", near, e.Hint)
	}
	return &e
}

// Command writes a prime command for a hint, safe to paste into a shell.
func Command(args ...string) string { return "prime mcp " + termtext.ShellJoin(args...) }
