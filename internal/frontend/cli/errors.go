package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

func usageError(message, hint string) *host.Error {
	return &host.Error{Code: host.CodeUsage, Message: message, Hint: hint}
}

// usagef is a usage error whose hint is the help of the command that returns it.
func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...), "") }

// shown wraps an error that the command has already put before the user. It
// only sets the exit status.
type shown struct{ error }

func (s shown) Unwrap() error { return s.error }

// withCode returns the host's error in err if it has that code, and otherwise nil.
func withCode(err error, code host.Code) *host.Error {
	if e, ok := errors.AsType[*host.Error](err); ok && e.Code == code {
		return e
	}
	return nil
}

// runHint is a hint that names the next command.
func runHint(command, purpose string) string { return fmt.Sprintf(`Run "%s" to %s.`, command, purpose) }

// report prints err, if any, and returns the exit status.
func (inv *invocation) report(err error) int {
	if err == nil {
		return 0
	}
	e := classify(inv.ctx, err)
	if e.Code == host.CodeUsage && e.Hint == "" {
		e.Hint = inv.path.helpHint()
	}
	_, alreadyShown := errors.AsType[shown](err)
	switch {
	case inv.out.json:
		_ = inv.out.flush() // The error at hand matters more.
		fmt.Fprintf(os.Stderr, "%s\n", termtext.JSON(encode(map[string]*host.Error{"error": e})))
	case !alreadyShown:
		inv.notes.notef("%s", strings.TrimSpace("prime: "+strings.TrimSpace(e.Message)+"\n"+e.Hint))
	}
	return exitStatus(e.Code)
}

// classify returns err as the host would have made it.
func classify(ctx context.Context, err error) *host.Error {
	if e, ok := errors.AsType[*host.Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) || ctx.Err() != nil {
		return &host.Error{Code: host.CodeInterrupted, Message: "interrupted"}
	}
	return &host.Error{Code: host.CodeFailed, Message: err.Error()}
}

// exitInterrupted is what a shell reports for a command that Ctrl-C ended.
const exitInterrupted = 130

func exitStatus(code host.Code) int {
	switch code {
	case host.CodeUsage, host.CodeInvalidSettings:
		return 2
	case host.CodeNotFound:
		return 3
	case host.CodeCredentials:
		return 4
	case host.CodeExcluded, host.CodeDisabled, host.CodeApprovalRequired:
		return 5
	case host.CodeTool:
		return 6
	case host.CodeStartup, host.CodeDiscovery:
		return 7
	case host.CodeOutcomeUnknown:
		return 8
	case host.CodeInterrupted:
		return exitInterrupted
	default:
		return 1
	}
}
