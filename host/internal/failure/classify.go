package failure

import (
	"context"
	"errors"
	"strings"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/sdk"
)

// From returns the Error in err's chain, or else makes one. It knows the
// failures of files, plugins and contexts.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Code: Failed}
	e.Message, e.ServerText, _ = strings.Cut(err.Error(), "\n")
	syntax, unparsed := errors.AsType[*jsonfile.SyntaxError](err)
	_, tooNew := errors.AsType[*store.VersionError](err)
	plugin, fromPlugin := errors.AsType[*sdk.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return &Error{Code: Interrupted, Message: "interrupted"}
	case unparsed:
		e = e.WithCode(InvalidSettings).WithRemedy(EditSettings, "Fix line %d of that file. It has not been changed.", syntax.Line)
	case errors.Is(err, jsonfile.ErrTooLarge):
		e = e.WithCode(InvalidSettings).WithRemedy(EditSettings, "Take something out of that file. It has not been changed.")
	case tooNew:
		e = e.WithCode(InvalidSettings).WithHint("Upgrade prime. The file has not been changed.")
	case fromPlugin:
		e.Code, e.Hint = Startup, strings.ReplaceAll(plugin.Hint, program.UsualName+" mcp ", program.Command()+" ")
		e.Message, e.ServerText, _ = strings.Cut(plugin.Message+"\n"+plugin.Detail, "\n")
		if plugin.Kind == sdk.Invalid {
			e.Code = Usage
		}
	}
	e.Timeout = errors.Is(err, context.DeadlineExceeded)
	return e
}
