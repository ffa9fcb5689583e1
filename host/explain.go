package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/sdk"
)

const (
	maxMessageWidth = 2000
	maxDetailLines  = 40
	maxDetailWidth  = 300
)

// public makes any error fit to leave the host. Every exported method's errors
// pass through it, so that this is the one place that redacts and cleans them.
func (h *Host) public(err error) error {
	if err == nil {
		return nil
	}
	e := *classify(err)
	first, detail, _ := strings.Cut(h.secrets.Text(e.Message), "\n")
	// Cleaning can join the halves of a secret that an escape sequence had split.
	clean := func(s string) string { return h.secrets.Text(termtext.Clean(s)) }
	e.Message = termtext.Clip(clean(first), maxMessageWidth)
	shown := 0
	for line := range strings.Lines(clean(detail)) {
		if line = strings.TrimSpace(line); line != "" && shown < maxDetailLines {
			e.Message += "\n  " + shorten(line)
			shown++
		}
	}
	e.Hint = clean(e.Hint)
	e.RPCData = h.secrets.JSON(e.RPCData)
	return &e
}

// shorten clips a line of a server's output. Of one that has already lost its
// start, and perhaps half a secret with it, only the end is shown.
func shorten(line string) string {
	if runes := []rune(line); runes[0] == '…' && len(runes) > maxDetailWidth {
		return "…" + string(runes[len(runes)-maxDetailWidth:])
	}
	return termtext.Clip(line, maxDetailWidth)
}

// classify gives a code to an error that has nothing to do with a server.
func classify(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Code: CodeFailed, Message: err.Error()}
	syntax, unparsed := errors.AsType[*jsonfile.SyntaxError](err)
	_, tooNew := errors.AsType[*store.VersionError](err)
	plugin, fromPlugin := errors.AsType[*sdk.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		e.Code, e.Message, e.cause = CodeInterrupted, "interrupted", context.Canceled
	case unparsed:
		e.Code, e.Hint = CodeInvalidSettings, fmt.Sprintf("Mend line %d of that file. It has not been changed.", syntax.Line)
	case errors.Is(err, jsonfile.ErrTooLarge):
		e.Code, e.Hint = CodeInvalidSettings, "Take something out of that file. It has not been changed."
	case tooNew:
		e.Code, e.Hint = CodeInvalidSettings, "Upgrade prime. The file has not been changed."
	case fromPlugin:
		e.Code, e.Message, e.Hint = CodeStartup, plugin.Message+"\n"+plugin.Detail, plugin.Hint
		if plugin.Kind == sdk.Invalid {
			e.Code = CodeUsage
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		e.Timeout, e.cause = true, context.DeadlineExceeded
	}
	return e
}

// A phase is how far an operation had got.
type phase int

const (
	starting phase = iota
	listing
	// browsing is listing anything but tools.
	browsing
	// reading is a request that changes nothing at the server.
	reading
	calling
)

// explain turns what went wrong with a connection into an Error.
func (t *target) explain(err error, p phase) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := classify(err)
	cause, fromPlugin := errors.AsType[*sdk.Error](err)
	_, incomplete := errors.AsType[conn.IncompleteError](err)
	switch {
	case e.Code == CodeInterrupted:
		if p == calling {
			e.Message = "interrupted; the server was told to cancel, but the tool may have run"
		}
	case e.Timeout:
		t.explainTimeout(e, cause, p)
	case incomplete:
		e.Code = CodeDiscovery
	case fromPlugin:
		t.explainFailure(e, cause, p)
	}
	if e.Code == CodeOutcomeUnknown {
		e.Hint = strings.TrimSpace("The tool may have run. Check its effect before you call it again. " + e.Hint)
	} else if e.Hint == "" && (e.Code == CodeStartup || e.Code == CodeDiscovery) {
		e.Hint = fmt.Sprintf(`Run "%s" to find the broken step.`, command("doctor", t.id))
	}
	e.Message = t.id + ": " + e.Message
	return e
}

// explainTimeout takes from cause, which may be nil, what was being waited for.
func (t *target) explainTimeout(e *Error, cause *sdk.Error, p phase) {
	setting, limit := "startupTimeoutMs", t.server.startupTimeout()
	if p >= reading {
		setting, limit = "callTimeoutMs", t.server.callTimeout()
	}
	e.Code = [...]Code{CodeStartup, CodeDiscovery, CodeDiscovery, CodeStartup, CodeOutcomeUnknown}[p]
	e.Message = fmt.Sprintf("timed out after %v (%s) ", limit, setting) +
		[...]string{"while starting", "while listing", "while listing", "with no reply", "with no reply; the outcome is unknown"}[p]
	if cause != nil {
		if strings.HasPrefix(cause.Message, "plugin ") {
			e.Message += ": " + cause.Message
		}
		e.Message += "\n" + cause.Detail
	}
	e.Hint = fmt.Sprintf("If it needs longer, raise %s in its settings.", setting)
}

func (t *target) explainFailure(e *Error, cause *sdk.Error, p phase) {
	message := cause.Message
	switch {
	case p == calling && cause.MaybeExecuted:
		e.Code, message = CodeOutcomeUnknown, message+"; the outcome is unknown"
	case cause.Kind == sdk.AuthRequired:
		e.Code = CodeCredentials
		if !strings.Contains(e.Hint, "prime mcp ") {
			e.Hint = strings.TrimSpace(e.Hint + " " + t.credentialHint())
		}
	case cause.Kind == sdk.Invalid:
		e.Code = CodeInvalidSettings
	case cause.Kind == sdk.RPC:
		e.Code = [...]Code{CodeStartup, CodeDiscovery, CodeDiscovery, CodeRPC, CodeRPC}[p]
		e.RPCCode, e.RPCData = cause.RPCCode, cause.RPCData
		if cause.RPCCode != 0 {
			message = fmt.Sprintf("the server answered with error %d: %s", cause.RPCCode, cmp.Or(message, "(no message)"))
		}
	case (p == listing || p == browsing) && cause.Kind == sdk.TooLarge:
		e.Code = CodeDiscovery
	default:
		e.Code = CodeStartup
	}
	e.Message = message + "\n" + cause.Detail
}

// credentialHint says how the user can supply a credential that will work.
func (t *target) credentialHint() string {
	var variables []string
	for _, b := range []*binding{t.auth, t.headers} {
		for _, ref := range b.referenceList() {
			if !slices.Contains(variables, ref.Variable) {
				variables = append(variables, ref.Variable)
			}
		}
	}
	switch {
	case t.canLogin():
		return fmt.Sprintf(`Run "%s" to sign in.`, command("login", t.id))
	case len(variables) > 0:
		return fmt.Sprintf("Set %s to a credential that the server accepts.", strings.Join(variables, " and "))
	}
	return fmt.Sprintf(`Check its credential; "%s" shows how it is set up.`, command("get", t.id))
}
