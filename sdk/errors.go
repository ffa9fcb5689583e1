package sdk

import (
	"encoding/json"
	"fmt"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// ErrorKind tells the host what to make of a failure.
type ErrorKind int

// The kinds of failure. Any error that is not an [*Error] counts as Unavailable.
const (
	// Unavailable is a fault that may pass. Stored credentials stay good.
	Unavailable = ErrorKind(pb.Error_UNAVAILABLE)
	// Invalid means that the options or the request are wrong.
	Invalid = ErrorKind(pb.Error_INVALID)
	// AuthRequired means that a credential is missing or was rejected.
	AuthRequired = ErrorKind(pb.Error_AUTH_REQUIRED)
	// RPC is a JSON-RPC error from the server.
	RPC = ErrorKind(pb.Error_RPC)
	// SessionLost means that the server no longer knows the session.
	SessionLost = ErrorKind(pb.Error_SESSION_LOST)
	// Closed means that the link to the server, or the plugin itself, ended.
	Closed = ErrorKind(pb.Error_CLOSED)
	// TooLarge means that a message was over [MaxMessageBytes].
	TooLarge = ErrorKind(pb.Error_TOO_LARGE)
)

// Error is a failure that crosses to the host with its meaning intact.
type Error struct {
	Kind ErrorKind
	// Message names the cause. The host adds the connection's name.
	Message string
	// Hint says what the user can do. If it is empty the host supplies one.
	// Write a command as "prime mcp VERB NAME": the host puts in the program's
	// name and the connection's id.
	Hint string
	// Detail is text from the server, such as the end of its stderr.
	Detail string
	// MaybeExecuted is set if the server may have acted on the request. The
	// host never sends such a request again.
	MaybeExecuted bool
	// RPCCode and RPCData belong to the kind RPC.
	RPCCode int64
	RPCData json.RawMessage
	// Challenge is the server's refusal behind AuthRequired, if there was one.
	Challenge *Challenge
	// HTTPStatus is that of the response that was the failure, or zero.
	HTTPStatus int
	// Final belongs to the kind AuthRequired. It says that Hint is the whole
	// cure, so the host adds no advice to sign in again.
	Final bool
}

// Errorf makes an error of the given kind.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// As lets the machinery behind [Serve] find the wire form with errors.As.
func (e *Error) As(target any) bool {
	wire, ok := target.(**pb.Error)
	if !ok {
		return false
	}
	*wire = &pb.Error{
		Kind:          pb.Error_Kind(e.Kind),
		Message:       e.Message,
		Hint:          e.Hint,
		Detail:        e.Detail,
		MaybeExecuted: e.MaybeExecuted,
		RpcCode:       e.RPCCode,
		RpcDataJson:   e.RPCData,
		HttpStatus:    int32(e.HTTPStatus),
		Final:         e.Final,
	}
	if c := e.Challenge; c != nil {
		(*wire).Challenge = &pb.Challenge{Status: int32(c.Status), WwwAuthenticate: c.WWWAuthenticate}
	}
	return true
}
