package launch

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/sdk"
)

// lastWordsTime is how long a plugin whose link broke has to finish dying.
const lastWordsTime = 500 * time.Millisecond

// broke explains a failed RPC: the plugin died, or does not keep the contract.
func (p *Process) broke(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e := &sdk.Error{Kind: sdk.Closed, Message: fmt.Sprintf("plugin %s failed: %s", p.name, status.Convert(err).Message())}
	if p.runner == nil {
		e.Hint = fmt.Sprintf("$%s points to a copy under a debugger. Start that again, or unset the variable.", handshake.ReattachVariable)
	}
	if code := status.Code(err); p.runner != nil && (code == codes.Unavailable || code == codes.Canceled) {
		select {
		case <-p.Gone():
			e.Message = fmt.Sprintf("plugin %s exited (%s)", p.name, p.runner.process.Status())
			e.Detail = p.runner.log.tail.String()
		case <-time.After(lastWordsTime):
		}
	}
	return e
}

// nonsense describes an answer that the contract does not allow.
func (p *Process) nonsense(what string) *sdk.Error {
	return sdk.Errorf(sdk.Closed, "plugin %s broke the contract: %s", p.name, what)
}
