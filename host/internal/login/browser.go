package login

import (
	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

// prompter stands between an auth plugin's login and the person.
type prompter struct {
	caller  resolve.Caller
	secrets *conn.Secrets
	opts    Options
	logger  hclog.Logger
}

func (p prompter) Pasted() <-chan string { return p.opts.Pasted }

func (p prompter) Notify(message string) error {
	p.show(p.opts.Notify, message)
	return nil
}

func (p prompter) AskPaste(prompt string) error {
	p.show(p.opts.AskPaste, prompt)
	return nil
}

func (p prompter) show(to func(string), text string) {
	if to != nil {
		to(failure.Redact(p.secrets, text))
	}
}

func (p prompter) OpenURL(url string) error {
	if !conn.SafeToOpen(url) {
		return sdk.Errorf(sdk.Unavailable, "refusing to open the sign-in page, which is neither https nor on loopback")
	}
	if p.opts.ShowURL != nil {
		p.opts.ShowURL(url)
	}
	if p.opts.NoBrowser || p.opts.Device {
		return nil
	}
	if err := OpenBrowser(p.caller, url); err != nil {
		p.logger.Debug("cannot open a browser", "error", err)
	}
	return nil
}

// OpenBrowser shows a URL in the caller's $BROWSER, or else the system's. It does not wait.
func OpenBrowser(caller resolve.Caller, url string) error {
	if !conn.SafeToOpen(url) {
		return failure.New(failure.Usage, "only an https or loopback URL can be opened")
	}
	return system.OpenBrowser(caller.Getenv("BROWSER"), url, caller.Environ())
}
