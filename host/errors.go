package host

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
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

// A Step is a stage in the use of a connection.
type Step string

// The steps, in order.
const (
	StepSettings  Step = "settings"
	StepPlugins   Step = "plugins"
	StepVariables Step = "variables"
	StepSignIn    Step = "sign-in"
	// StepStart is starting or reaching the server, and the handshake.
	StepStart Step = "start"
	StepList  Step = "list"
	// StepRequest is a request that changes nothing at the server.
	StepRequest Step = "request"
	StepCall    Step = "call"
)

// A RemedyKind is the sort of action that would cure a failure.
type RemedyKind string

// The kinds of remedy.
const (
	// RemedyLogin is for a person to connect the service.
	RemedyLogin RemedyKind = "login"
	// RemedySetVariables is to export or store the remedy's Variables.
	RemedySetVariables RemedyKind = "set_variables"
	RemedyEnable       RemedyKind = "enable"
	// RemedySetup is to add a server from the catalog's service.
	RemedySetup         RemedyKind = "setup"
	RemedyInstallPlugin RemedyKind = "install_plugin"
	// RemedyRebuildPlugin is for a plugin that predates what was asked of it.
	RemedyRebuildPlugin RemedyKind = "rebuild_plugin"
	RemedyEditSettings  RemedyKind = "edit_settings"
	// RemedyReplace is for a name that is taken.
	RemedyReplace RemedyKind = "replace"
	// RemedyStoreSecret is to put a value in the secret store.
	RemedyStoreSecret  RemedyKind = "store_secret"
	RemedyFixArguments RemedyKind = "fix_arguments"
	RemedyRaiseTimeout RemedyKind = "raise_timeout"
	// RemedyCheckEffect is to find out whether the tool ran, before calling it again.
	RemedyCheckEffect RemedyKind = "check_effect"
	// RemedyVisit is for a person to open the remedy's URLs.
	RemedyVisit RemedyKind = "visit"
	// RemedyDoctor means that the cause is not known; see [Host.Doctor].
	RemedyDoctor RemedyKind = "doctor"
)

// A Remedy is an error's Hint as data, for a front end that has its own words or buttons.
type Remedy struct {
	Kind      RemedyKind `json:"kind"`
	Variables []string   `json:"variables,omitempty"`
	// URLs are https or on loopback. Open one only with the user's consent.
	URLs []string `json:"urls,omitempty"`
}

// An Error names the thing that failed, the cause and the next step. Its text
// is free of control codes and of the secrets of its connection.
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

	// Connection and Step say where it happened, if it concerns a connection.
	Connection string `json:"connectionId,omitempty"`
	Step       Step   `json:"step,omitempty"`
	// ServerText is the server's own output, which Message ends in.
	ServerText string `json:"serverText,omitempty"`
	// Remedy is nil if no action is known to help.
	Remedy *Remedy `json:"remedy,omitempty"`

	// cause is only ever a context's error: any other could hold a secret.
	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns context.Canceled or context.DeadlineExceeded if that was the cause.
func (e *Error) Unwrap() error { return e.cause }

// public words an error for the caller. Every exported method's errors pass through it.
func public(err error) error {
	if err == nil {
		return nil
	}
	if worded, ok := errors.AsType[*Error](err); ok {
		return worded
	}
	f := failure.From(err)
	e := &Error{
		Code:       Code(f.Code),
		Message:    f.Message(),
		Hint:       termtext.Clean(f.Hint),
		Timeout:    errors.Is(f.Context, context.DeadlineExceeded),
		RPCCode:    f.RPCCode,
		RPCData:    f.RPCData,
		Connection: termtext.Line(f.Connection),
		Step:       Step(f.Step),
		ServerText: strings.Join(f.ServerLines(), "\n"),
		cause:      f.Context,
	}
	if f.Remedy != "" {
		e.Remedy = &Remedy{RemedyKind(f.Remedy), f.Variables, f.URLs}
	}
	return e
}
