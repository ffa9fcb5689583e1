package conn

import (
	"regexp"
	"strings"
	"sync"

	"github.com/prime-mcp/prime/host/internal/failure"
)

// refusalText matches how Node, Python and Go word what the sandbox refuses.
var refusalText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)EACCES|EPERM\b|EAI_AGAIN|permission denied|not permitted|fetch failed|name resolution`)
})

// withSandboxHint adds what a sandboxed server was allowed to a failure that may follow from it.
func (op *Operation) withSandboxHint(e *failure.Error) *failure.Error {
	if op.Target.Grants == nil {
		return e
	}
	serverFailed := e.Code == failure.Startup || e.Code == failure.Discovery || e.Code == failure.OutcomeUnknown
	wasRefused := e.Code == failure.RPC && refusalText().MatchString(e.Message)
	if !serverFailed && !wasRefused {
		return e
	}
	hinted := *e
	if e.RemedyKind() == failure.Doctor {
		hinted.Hint, hinted.Remedy = "", &failure.Remedy{Kind: failure.EditSettings}
	}
	hinted.Hint = strings.TrimSpace(hinted.Hint + " " + op.Target.SandboxHint())
	return &hinted
}

// notifyOfSandbox does the same for a tool's error, which stays as the server wrote it.
func (op *Operation) notifyOfSandbox(opts CallOptions, result []byte) {
	if op.Target.Grants != nil && refusalText().Match(result) {
		op.notify(opts, "the server may have been refused something. "+op.Target.SandboxHint())
	}
}
