package host

import (
	"encoding/json"
	"fmt"

	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A Code says what sort of failure an [Error] is, and so what to do about it.
type Code string

// The codes.
const (
	// CodeFailed is anything that has no code of its own.
	CodeFailed Code = "failed"
	// CodeRPC is a JSON-RPC error from the server.
	CodeRPC Code = "rpc_error"
	// CodeUsage is a bad argument from the caller.
	CodeUsage Code = "usage"
	// CodeInvalidSettings is a bad entry, or a file that cannot be parsed.
	CodeInvalidSettings Code = "invalid_settings"
	// CodeNotFound is an unknown connection, tool, service or plugin.
	CodeNotFound Code = "not_found"
	// CodeCredentials is a credential that is missing or was rejected.
	CodeCredentials Code = "credentials_unavailable"
	// CodeExcluded is a tool that the user's settings leave out.
	CodeExcluded Code = "tool_excluded"
	// CodeDisabled is a connection that the user has switched off.
	CodeDisabled Code = "disabled"
	// CodeTool is a result that the server flagged as an error; see [Result.Err].
	CodeTool Code = "tool_error"
	// CodeStartup means that the server could not be started or reached. No call ran.
	CodeStartup Code = "startup_failed"
	// CodeDiscovery means that there is no complete listing. No call ran.
	CodeDiscovery Code = "discovery_failed"
	// CodeOutcomeUnknown means that the call was sent and may have run.
	CodeOutcomeUnknown Code = "outcome_unknown"
	// CodeInterrupted means that the caller's context was cancelled.
	CodeInterrupted Code = "interrupted"
)

// An Error names the thing that failed, the cause and the next step. Its text
// is free of control codes and of the secrets that the host has handled.
type Error struct {
	Code Code `json:"code"`
	// Message may end in indented lines of the server's own output.
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Timeout is set if a deadline was the cause.
	Timeout bool `json:"timeout,omitempty"`
	// RPCCode and RPCData are those of a JSON-RPC error.
	RPCCode int64           `json:"rpcCode,omitempty"`
	RPCData json.RawMessage `json:"rpcData,omitempty"`

	// cause is only ever a context's error: any other could hold a secret.
	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns context.Canceled or context.DeadlineExceeded if that was the cause.
func (e *Error) Unwrap() error { return e.cause }

func errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) hint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// suggest puts the nearest of candidates, if one is near, before the hint.
func (e *Error) suggest(name string, candidates []string) *Error {
	if near := rank.Nearest(name, candidates); near != "" {
		e.Hint = fmt.Sprintf("Did you mean %q? %s", near, e.Hint)
	}
	return e
}

// command writes a prime command for a hint, safe to paste into a shell.
func command(args ...string) string { return "prime mcp " + termtext.ShellJoin(args...) }
