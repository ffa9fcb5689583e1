package addform

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/cmdline"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// setCommand takes the words after "--", which are nil if there was none. As in
// a shell, KEY=TEXT before the program sets a variable.
func (c *Change) setCommand(words []string) error {
	if words == nil {
		return nil
	}
	if len(words) == 1 && (c.Expand || !strings.Contains(words[0], "$")) {
		words, _ = cmdline.Split(words[0])
	}
	for len(words) > 0 && secret.IsAssignment(words[0]) {
		key, text, _ := strings.Cut(words[0], "=")
		c.Set.Env = merged(c.Set.Env, map[string]host.EnvRef{key: {Value: text}})
		words = words[1:]
	}
	switch {
	case len(words) == 0 || words[0] == "":
		return errors.New("a command must follow --")
	case isAddress(words[0]):
		return errors.New("a URL must begin with http:// or https://")
	}
	c.Set.Command, c.Set.Args = words[0], words[1:]
	return nil
}

// isAddress matches a URL with no scheme, such as localhost:3000/mcp.
func isAddress(word string) bool {
	authority, _, _ := strings.Cut(word, "/")
	_, port, _ := net.SplitHostPort(authority)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// UnpassedVariables returns a note for each variable that a command line seems
// to count on, and that the server would not get.
func UnpassedVariables(s host.Server) (notes []string) {
	unpassed := func(name string) bool {
		_, passed := s.Env[name]
		return !passed && secret.IsSafeName(name)
	}
	for i, arg := range s.Args {
		switch p := placeholder.Unexpanded(arg); {
		case i > 0 && cmdline.TakesVariable(s.Command, s.Args[i-1]) && unpassed(arg):
			notes = append(notes, fmt.Sprintf("The container will not get %s unless the server does. Pass it on with --env %[1]s, before the command.", arg))
		case !cmdline.IsShell(s.Command) && !slices.Contains(s.Expand.Args, i) && unpassed(p.Name):
			notes = append(notes, fmt.Sprintf("prime does not expand %s in an argument, unless you add --expand before the command.", p))
		}
	}
	return notes
}
