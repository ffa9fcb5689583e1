package sdk

import (
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// ErrorKind tells the host what to make of a failure.
type ErrorKind = fault.Kind

// The kinds of failure. Any error that is not an [*Error] counts as Unavailable.
const (
	// Unavailable is a fault that may pass. Stored credentials stay good.
	Unavailable = fault.Unavailable
	// Invalid means that the options or the request are wrong.
	Invalid = fault.Invalid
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

// Error is a failure that crosses to the host with its meaning intact: its Kind,
// a Message that names the cause, a Hint for the user, and whether the request
// MaybeExecuted.
type Error = fault.Error

// Errorf makes an error of the given kind.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return fault.Errorf(kind, format, args...)
}
