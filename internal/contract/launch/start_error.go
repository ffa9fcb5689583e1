package launch

import (
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/sdk"
)

// failStart ends a plugin whose start failed, and says why it did.
func (r *processRunner) failStart(cause error, timedOut bool) error {
	if r.process != nil && r.firstLine == "" {
		r.process.Stop(exitTime) // It is probably exiting, and its status tells why.
	}
	r.stop(0)

	e := &sdk.Error{Kind: sdk.Closed, Detail: r.log.tail.String()}
	line, shookHands := handshake.ParseLine(r.firstLine)
	switch {
	case r.process == nil:
		e.Message = fmt.Sprintf("cannot be started: %v", cause)
	case timedOut:
		e.Message = "did not finish starting in time"
	case shookHands && line.Version != handshake.Version:
		return versionError(r.config.Name, line.Version)
	case shookHands:
		e.Message = fmt.Sprintf("failed its handshake: %v", cause)
	case r.firstLine != "":
		e.Message = "printed something else before its handshake"
		e.Detail = strings.TrimSpace(r.firstLine + "\n" + e.Detail)
		e.Hint = "A plugin must keep standard output silent until it serves, and log to standard error."
	default:
		e.Message = fmt.Sprintf("exited before its handshake (%s)", r.process.Status())
	}
	e.Message = fmt.Sprintf("plugin %s (%s) %s", r.config.Name, r.config.Path, e.Message)
	return e
}

func versionError(name string, version int) *sdk.Error {
	age, remedy := "old", "Rebuild the plugin with a current sdk, or ask its author for a new release."
	if version > handshake.Version {
		age, remedy = "new", "Upgrade prime, or install an older release of the plugin."
	}
	return &sdk.Error{
		Kind:    sdk.Unavailable,
		Message: fmt.Sprintf("plugin %s is too %s: it speaks version %d of the plugin protocol, and this prime speaks %d", name, age, version, handshake.Version),
		Hint:    remedy,
	}
}
