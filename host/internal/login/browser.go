package login

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/sdk"
)

// prompter stands between an auth plugin's login and the person.
type prompter struct {
	caller  resolve.Caller
	secrets *conn.Secrets
	opts    Options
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
		p.opts.Logger.Debug("cannot open a browser", "error", err)
	}
	return nil
}

// OpenBrowser shows a URL in the caller's $BROWSER, or else the system's. It does not wait.
func OpenBrowser(caller resolve.Caller, url string) error {
	if !conn.SafeToOpen(url) {
		return failure.New(failure.Usage, "only an https or loopback URL can be opened")
	}
	// $BROWSER is a path, or else a command line in which %s stands for the URL.
	args := []string{caller.Getenv("BROWSER")}
	if _, err := exec.LookPath(args[0]); err != nil {
		args = strings.Fields(args[0])
	}
	if len(args) == 0 {
		args = []string{systemOpener()}
	}
	if i := slices.Index(args, "%s"); i > 0 {
		args[i] = url
	} else {
		args = append(args, url)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = caller.Environ()
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // Only reaps it: the URL has been shown in any case.
	return nil
}
