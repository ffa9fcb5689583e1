package host

import (
	"net/netip"
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/sdk"
)

// prompter stands between an auth plugin's login and the person.
type prompter struct {
	host *Host
	opts *LoginOptions
}

func (p prompter) Pasted() <-chan string { return p.opts.Pasted }

func (p prompter) Notify(message string) error {
	if p.opts.Notify != nil {
		p.opts.Notify(termtext.Clean(p.host.secrets.Text(message)))
	}
	return nil
}

func (p prompter) OpenURL(url string) error {
	if !safeToOpen(url) {
		return sdk.Errorf(sdk.Unavailable, "refusing to open the sign-in page, which is neither https nor on loopback")
	}
	if p.opts.ShowURL != nil {
		p.opts.ShowURL(url)
	}
	if !p.opts.NoBrowser {
		if err := p.host.OpenBrowser(url); err != nil {
			p.host.log.Debug("cannot open a browser", "error", err)
		}
	}
	return nil
}

// OpenBrowser shows an https or loopback URL in $BROWSER, or else the system's
// browser. Call it only with the user's consent. It does not wait.
func (h *Host) OpenBrowser(url string) error {
	if !safeToOpen(url) {
		return errorf(CodeUsage, "only an https or loopback URL can be opened")
	}
	// $BROWSER is a path, or else a command line in which %s stands for the URL.
	args := []string{h.caller.getenv("BROWSER")}
	if _, err := exec.LookPath(args[0]); err != nil {
		args = strings.Fields(args[0])
	}
	if len(args) == 0 {
		if args = []string{"xdg-open"}; runtime.GOOS == "darwin" {
			args = []string{"open"}
		}
	}
	if i := slices.Index(args, "%s"); i > 0 {
		args[i] = url
	} else {
		args = append(args, url)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = h.caller.environ()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // The user's browser outlives a Ctrl-C.
	if err := cmd.Start(); err != nil {
		return h.public(err)
	}
	go cmd.Wait() //nolint:errcheck // Only reaps it: the URL has been shown in any case.
	return nil
}

// safeToOpen reports whether a URL from a server or plugin may go to a browser.
func safeToOpen(raw string) bool {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.ContainsFunc(raw, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }) {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || err == nil && ip.IsLoopback())
}
