// Package fault declares sdk.Error, for the packages below sdk, and its form on the wire.
package fault

import (
	"encoding/json"
	"fmt"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// Kind tells the host what to make of a failure. Package sdk names the kinds.
type Kind int

// The kinds that are not an MCP client's own.
const (
	Unavailable = Kind(pb.Error_UNAVAILABLE)
	Invalid     = Kind(pb.Error_INVALID)
)

// Error is a failure that crosses to the host with its meaning intact.
type Error struct {
	Kind Kind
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

// A Challenge is a server's refusal of a credential.
type Challenge struct {
	// Status is 401 or 403.
	Status          int      `json:"status"`
	WWWAuthenticate []string `json:"wwwAuthenticate,omitempty"`
}

// Errorf makes an error of the given kind.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// As lets errors.As find the wire form.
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
		Challenge:     ChallengeToWire(e.Challenge),
		HttpStatus:    int32(e.HTTPStatus),
		Final:         e.Final,
	}
	return true
}

// FromWire undoes [Error.As].
func FromWire(e *pb.Error) *Error {
	kind := Kind(e.Kind)
	if _, known := pb.Error_Kind_name[int32(e.Kind)]; !known || e.Kind == pb.Error_UNSPECIFIED {
		kind = Unavailable
	}
	if len(e.RpcDataJson) > 0 && !json.Valid(e.RpcDataJson) {
		broken := Errorf(Unavailable, "the plugin broke the contract: the data of the error %q is not JSON", e.Message)
		broken.MaybeExecuted = true
		return broken
	}
	return &Error{
		Kind:          kind,
		Message:       e.Message,
		Hint:          e.Hint,
		Detail:        e.Detail,
		MaybeExecuted: e.MaybeExecuted,
		RPCCode:       e.RpcCode,
		RPCData:       e.RpcDataJson,
		Challenge:     ChallengeFromWire(e.Challenge),
		HTTPStatus:    int(e.HttpStatus),
		Final:         e.Final,
	}
}

// ChallengeFromWire accepts nil.
func ChallengeFromWire(c *pb.Challenge) *Challenge {
	if c == nil {
		return nil
	}
	return &Challenge{Status: int(c.Status), WWWAuthenticate: c.WwwAuthenticate}
}

// ChallengeToWire accepts nil.
func ChallengeToWire(c *Challenge) *pb.Challenge {
	if c == nil {
		return nil
	}
	return &pb.Challenge{Status: int32(c.Status), WwwAuthenticate: c.WWWAuthenticate}
}
