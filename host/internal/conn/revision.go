package conn

import (
	"encoding/json"
	"errors"

	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/sdk"
)

const (
	modernRevision = "2026-07-28"
	// codeMissingCapability exists only in that revision, and proves that a request did not run.
	codeMissingCapability = -32021
)

// switchRevision has the connection reopened in the modern revision, if a server
// that speaks both has refused a request for want of that. FastMCP 4 does so for a
// tool that runs only as a task. It returns any other err as it is.
func (op *Operation) switchRevision(err error, opts CallOptions) error {
	refusal, ok := errors.AsType[*sdk.Error](err)
	if !ok || refusal.RPCCode != codeMissingCapability || refusal.MaybeExecuted || op.conn.session.ProtocolVersion >= modernRevision {
		return err
	}
	chosen := op.Target.Entry.ProtocolVersion != "" || (opts.Relay != nil && opts.Relay.Verbatim)
	if chosen {
		return err
	}
	if _, tried := op.conn.client.modern.LoadOrStore(op.Target.Key(), true); tried {
		return err
	}
	return sdk.Errorf(sdk.SessionLost, "%s", refusal.Message)
}

// declaration is what t's server is told of the client, and the revision to try first.
func (c *Client) declaration(t *resolve.Target) json.RawMessage {
	declared := json.RawMessage(t.View.Declares)
	if _, needed := c.modern.Load(t.Key()); needed {
		return rawjson.ParseObject(declared).With("protocolVersion", []byte(`"`+modernRevision+`"`)).Bytes()
	}
	return declared
}
