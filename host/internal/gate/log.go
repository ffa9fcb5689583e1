package gate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/calllog"
	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// These bound one line of the log.
const maxName, maxPath, maxArguments, maxValue = 128, 1024, 24, 200

// record notes in the log that the call begins. t is nil if its connection was not found.
func (c *Call) record(view *resolve.View, t *resolve.Target) {
	c.began = time.Now()
	c.entry = calllog.Entry{
		Time:          c.began.UTC().Truncate(time.Microsecond),
		Client:        clip(view.Client, maxName),
		Profile:       clip(view.ProfileName(), maxName),
		Dir:           clip(view.WorkingDir(), maxPath),
		Connection:    clip(resolve.DisplayURL(c.Connection), maxName),
		Tool:          clip(c.Tool, maxName),
		ArgumentNames: []string{},
	}
	if t != nil {
		c.entry.Project = clip(t.View.Owner, maxPath)
	}
	for name := range rawjson.View(c.Arguments).ForEach {
		if name.Type == gjson.String && len(c.entry.ArgumentNames) < maxArguments {
			c.entry.ArgumentNames = append(c.entry.ArgumentNames, clip(name.Str, maxName/2))
		}
	}
	warnUnlogged(view, c.Log.Begin(&c.entry))
}

// recordArguments adds the values to the log, now that the connection's secrets are known.
func (c *Call) recordArguments(op *conn.Operation) {
	var kept rawjson.Object
	for name, value := range rawjson.View(op.Secrets().JSON(c.Arguments)).ForEach {
		if len(kept) < maxArguments {
			kept = append(kept, rawjson.NewMember(clip(name.Str, maxName/2), loggedValue(name.Str, value)))
		}
	}
	c.entry.Arguments = kept.Bytes()
	warnUnlogged(op.Target.View, c.Log.Update(&c.entry))
}

// loggedValue hides what looks like a secret, and then cuts the value short.
func loggedValue(name string, value gjson.Result) []byte {
	if secret.IsName(name) {
		return plainjson.Quote("[REDACTED]")
	}
	var guessed secret.Set
	guessSecrets(&guessed, name, value)
	hidden := rawjson.View(guessed.JSON([]byte(value.Raw)))
	if len(hidden.Raw) <= maxValue {
		return []byte(hidden.Raw)
	}
	return plainjson.Quote(clip(hidden.String(), maxValue))
}

func guessSecrets(into *secret.Set, name string, value gjson.Result) {
	switch {
	case value.Type == gjson.JSON:
		for inner, member := range value.ForEach {
			guessSecrets(into, cmp.Or(inner.Str, name), member)
		}
	case secret.IsName(name):
		into.Keep(value.String())
	default:
		// What is cut off cannot leak, but a secret may straddle the cut.
		text := clip(value.Str, 16*maxValue)
		into.Keep(slices.Concat(secret.InValue(name, text), secret.InArgs(strings.Fields(text)))...)
	}
}

// recordEnd notes in the log how the call ended.
func (c *Call) recordEnd(view *resolve.View, result json.RawMessage, err error) {
	c.entry.Outcome, c.entry.DurationMs = calllog.OK, time.Since(c.began).Milliseconds()
	if conn.IsError(result) {
		c.entry.Outcome = calllog.ToolError
	}
	if err != nil {
		e := failure.From(err)
		c.entry.Outcome, c.entry.Code = outcomeOf(e), e.Code
	}
	warnUnlogged(view, c.Log.Update(&c.entry))
}

func outcomeOf(e *failure.Error) calllog.Outcome {
	switch e.Code {
	case failure.OutcomeUnknown:
		return calllog.Unknown
	case failure.Interrupted:
		if e.Step == failure.StepCall {
			return calllog.Unknown
		}
	case failure.Excluded, failure.Disabled, failure.ApprovalRequired, failure.NotFound, failure.Usage, failure.InvalidSettings:
		return calllog.Refused
	}
	return calllog.Failed
}

// warnUnlogged only warns, since a log that cannot be written stops no call.
func warnUnlogged(view *resolve.View, err error) {
	if err != nil {
		view.Warn("cannot write the call log: " + err.Error())
	}
}

// clip bounds text by its bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
