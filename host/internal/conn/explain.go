package conn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/sdk"
)

const (
	codeInvalidParams = -32602
	// codeURLRequired is a server's demand that the user visit a page first.
	codeURLRequired = -32042
)

// ExplainStart describes a failure of t's plugins before any request was sent.
func ExplainStart(t *resolve.Target, err error, secrets *Secrets) *failure.Error {
	op := &Operation{Target: t, step: failure.StepStart}
	return op.explain(err, secrets)
}

// explain gives a failure its code and its remedy, and redacts it. Our own words
// lose only distinctive secrets, or a password such as "postgres" would garble
// them, and give itself away by that.
func (op *Operation) explain(err error, secrets *Secrets) *failure.Error {
	worded := op.withCopyHint(op.withSandboxHint(op.word(err, secrets)))
	e := worded.Redacted(secrets)
	e.Message = failure.Redact(&secrets.distinctive, worded.Message)
	e.Hint = failure.Redact(&secrets.distinctive, worded.Hint)
	return e
}

// word redacts whatever it quotes of err in the cause and the hint.
func (op *Operation) word(err error, secrets *Secrets) *failure.Error {
	if e, ok := errors.AsType[*failure.Error](err); ok {
		return e
	}
	e := failure.From(err).Redacted(secrets).In(op.Target.ID, op.step)
	e.Hint = nameConnection(e.Hint, op.Target.ID)
	cause, fromPlugin := errors.AsType[*sdk.Error](err)
	_, cutShort := errors.AsType[incompleteError](err)
	switch {
	case e.Code == failure.Interrupted && op.step == failure.StepCall:
		e.Message, e.Remedy = "interrupted; the server was told to cancel, but the tool may have run", &failure.Remedy{Kind: failure.CheckEffect}
	case e.Code == failure.Interrupted:
	case errors.Is(err, context.DeadlineExceeded):
		e = op.explainTimeout(e, err, secrets)
	case cutShort:
		e.Code = failure.Discovery
	case fromPlugin:
		e.RPCData = secrets.JSON(cause.RPCData)
		e = op.explainPluginError(e, cause)
	}

	switch {
	case e.Code == failure.OutcomeUnknown:
		return e.Advise(failure.CheckEffect)
	case e.Hint == "" && (e.Code == failure.Startup || e.Code == failure.Discovery) && !op.Target.OneOff:
		return e.Advise(failure.Doctor)
	}
	return e
}

func (op *Operation) explainTimeout(e *failure.Error, err error, secrets *Secrets) *failure.Error {
	expired := limit{duration: op.Target.Entry.StartupTimeout(), name: "startupTimeoutMs"}
	hint := "If it needs longer, raise startupTimeoutMs in its settings."
	if op.step == failure.StepRequest || op.step == failure.StepCall {
		// With no limit of ours expired, the deadline was in the caller's context.
		expired = *cmp.Or(op.expired, &limit{})
		hint = "If it needs longer, give the call a longer timeout, or raise callTimeoutMs in its settings."
	}
	e.Message = "timed out "
	if expired.duration > 0 {
		e.Message += fmt.Sprintf("after %v (%s) ", expired.duration, expired.name)
	}
	switch op.step {
	case failure.StepStart:
		e.Code, e.Message = failure.Startup, e.Message+"while starting"
	case failure.StepList:
		e.Code, e.Message = failure.Discovery, e.Message+"while listing"
	case failure.StepRequest:
		e.Code, e.Message = failure.Startup, e.Message+"with no reply"
	default:
		e.Code, e.Message = failure.OutcomeUnknown, e.Message+"with no reply; the outcome is unknown"
	}

	e.ServerText = op.stderrTail()
	if cause, ok := errors.AsType[*sdk.Error](err); ok {
		e.ServerText = cmp.Or(cause.Detail, e.ServerText)
		if _, ofPlugin := errors.AsType[pluginError](err); ofPlugin {
			e.Message += ": " + failure.Redact(secrets, cause.Message)
		}
	}
	return e.WithRemedy(failure.RaiseTimeout, "%s", hint)
}

func (op *Operation) explainPluginError(e *failure.Error, cause *sdk.Error) *failure.Error {
	switch {
	case op.step == failure.StepCall && cause.MaybeExecuted:
		e.Code, e.Message = failure.OutcomeUnknown, e.Message+"; the outcome is unknown"
	case cause.Kind == sdk.AuthRequired:
		e.Code, e.Step = failure.Credentials, failure.StepSignIn
		if !cause.Final {
			return op.Target.AdviseOnCredential(e)
		}
	case cause.Kind == sdk.Invalid:
		e.Code = failure.InvalidSettings
	case cause.Kind == sdk.RPC:
		return op.explainRefusal(e, cause)
	case cause.Kind == sdk.TooLarge && op.step == failure.StepList:
		e.Code = failure.Discovery
	default:
		e.Code = failure.Startup
	}
	return e
}

// explainRefusal describes a JSON-RPC error.
func (op *Operation) explainRefusal(e *failure.Error, cause *sdk.Error) *failure.Error {
	switch op.step {
	case failure.StepStart:
		e.Code = failure.Startup
	case failure.StepList:
		e.Code = failure.Discovery
	default:
		e.Code = failure.RPC
	}
	e.RPCCode, e.RPCMessage = cause.RPCCode, op.conn.secrets.Text(cause.Message)
	if cause.RPCCode != 0 {
		e.Message = fmt.Sprintf("the server answered with error %d: %s", cause.RPCCode, cmp.Or(e.Message, "(no message)"))
	}
	switch {
	case cause.RPCCode == codeInvalidParams && e.Code == failure.RPC:
		e.Remedy = &failure.Remedy{Kind: failure.FixArguments}
	case cause.RPCCode == codeURLRequired:
		return withPages(e)
	}
	return e
}

// withPages adds the pages that the server needs visited, and why.
func withPages(e *failure.Error) *failure.Error {
	var urls []string
	for _, page := range gjson.GetBytes(e.RPCData, "elicitations").Array() {
		e.ServerText += "\n" + page.Get("message").Str
		if url := page.Get("url").Str; SafeToOpen(url) {
			urls = append(urls, url)
		} else {
			e.ServerText += "\nIts page is not shown, because it is neither https nor on loopback."
		}
	}
	if len(urls) == 0 {
		return e
	}
	e.Remedy = &failure.Remedy{Kind: failure.Visit, URLs: urls}
	return e.WithHint("If you trust the server, open %s and then try again.", strings.Join(urls, " and "))
}

// nameConnection fills in a plugin's hint, which writes the connection as NAME
// after a command's verb. See "Errors" in docs/plugin-contract.md.
func nameConnection(hint, id string) string {
	if !strings.Contains(hint, " NAME") {
		return hint
	}
	return regexp.MustCompile(` mcp [a-z]+ NAME\b`).ReplaceAllStringFunc(hint, func(command string) string {
		return strings.TrimSuffix(command, "NAME") + termtext.ShellJoin(id)
	})
}
