package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/host"
)

// unsent wraps a failure that came before the call was sent.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func refusef(code host.Code, format string, args ...any) error {
	return unsent{&host.Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// advised adds what the model can do about a failure.
type advised struct {
	error
	advice string
}

func (a advised) Unwrap() error { return a.error }

func hostError(err error) *host.Error {
	if e, ok := errors.AsType[*host.Error](err); ok {
		return e
	}
	return &host.Error{Code: host.CodeFailed, Message: err.Error()}
}

// describe words a failure for the user.
func describe(err error) string {
	e := hostError(err)
	return strings.TrimSpace(e.Message + "\n" + e.Hint)
}

// failureResult words a failed call for a model: what happened, whether the tool
// may have run, and who must do what.
func failureResult(err error) json.RawMessage {
	e := hostError(err)
	lines := []string{e.Message, outcome(err)}
	if a, ok := errors.AsType[advised](err); ok {
		lines = append(lines, a.advice)
	} else if e.Code == host.CodeApprovalRequired {
		lines = append(lines, e.Hint)
	} else if e.Code == host.CodeNotFound && e.Remedy == nil {
		lines = append(lines, "Use a name from this server's current list of tools.")
	} else if needsUser(e) {
		lines = append(lines, "Tell the user: "+e.Hint)
	}
	result := withDefault(textResult(strings.Join(lines, "\n")), "isError", "true")
	if e.ApprovalID != "" {
		return withDefault(result, "_meta", `{"prime/code":`+quote(string(e.Code))+`,"prime/approvalId":`+quote(e.ApprovalID)+"}")
	}
	return result
}

func outcome(err error) string {
	const notRun = "The call did not run."
	if _, ok := errors.AsType[unsent](err); ok {
		return notRun
	}
	e := hostError(err)
	switch e.Code {
	case host.CodeUsage, host.CodeInvalidSettings, host.CodeNotFound, host.CodeCredentials,
		host.CodeExcluded, host.CodeApprovalRequired, host.CodeDisabled, host.CodeStartup, host.CodeDiscovery:
		return notRun
	case host.CodeRPC:
		return "The server received the call and answered with this error. Part of the call may have run."
	}
	return "The call may have run. Check its effect before you call it again."
}

// needsUser reports whether the hint is a step for the user. The others are about
// the call itself, and name commands that the model does not have.
func needsUser(e *host.Error) bool {
	if e.Remedy != nil && (e.Remedy.Kind == host.RemedyFixArguments || e.Remedy.Kind == host.RemedyCheckEffect) {
		return false
	}
	return e.Hint != ""
}

// protocolError is the failure of a request whose result cannot carry one.
func protocolError(err error) *jsonrpc.Error {
	e := hostError(err)
	failure := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: describe(err)}
	switch e.Code {
	case host.CodeRPC:
		failure.Code, failure.Data = e.RPCCode, e.RPCData
	case host.CodeNotFound, host.CodeUsage:
		failure.Code = jsonrpc.CodeInvalidParams
	}
	return failure
}
