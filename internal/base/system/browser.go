package system

import (
	"os/exec"
	"slices"
	"strings"
)

// OpenBrowser shows a URL without waiting. browser is a path, or a command line in which
// %s stands for the URL, or empty for the system's choice.
func OpenBrowser(browser, url string, environ []string) error {
	args := []string{browser}
	if _, err := exec.LookPath(args[0]); err != nil {
		args = strings.Fields(args[0])
	}
	if len(args) == 0 {
		args = strings.Fields(urlOpener)
	}
	if i := slices.Index(args, "%s"); i > 0 {
		args[i] = url
	} else {
		args = append(args, url)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = environ
	return Detach(cmd)
}
