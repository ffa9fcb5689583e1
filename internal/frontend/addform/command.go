package addform

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// setCommand takes the words after "--", which are nil if there was none. As in
// a shell, KEY=TEXT before the program sets a variable.
func (c *Change) setCommand(words []string) error {
	if words == nil {
		return nil
	}
	words = splitWholeLine(words)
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

// splitWholeLine takes apart a command that came in one pair of quotes, as in
// "npx -y package". It leaves alone a path that has spaces of its own, and
// a line that needs a shell.
func splitWholeLine(words []string) []string {
	if len(words) != 1 || strings.ContainsAny(words[0], "|&;<>()`$") {
		return words
	}
	split, err := shellquote.Split(words[0])
	if err != nil || len(split) < 2 {
		return words
	}
	if strings.Contains(split[0], "/") && !secret.IsAssignment(split[0]) && !isProgram(split[0]) {
		return words
	}
	return split
}

func isProgram(file string) bool {
	_, err := exec.LookPath(file)
	return err == nil
}

// isAddress matches a URL with no scheme, such as localhost:3000/mcp.
func isAddress(word string) bool {
	authority, _, _ := strings.Cut(word, "/")
	_, port, _ := net.SplitHostPort(authority)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// unpassedVariables returns a note for each variable that a command line seems
// to count on, and that the server would not get.
func unpassedVariables(s host.Server) (notes []string) {
	isContainerTool := slices.Contains([]string{"docker", "podman"}, path.Base(s.Command))
	isShell := strings.HasSuffix(s.Command, "sh")
	unpassed := func(name string) bool {
		_, passed := s.Env[name]
		return !passed && secret.IsVariableName(name) && !secret.LooksLikeValue(name)
	}
	for i, arg := range s.Args {
		_, afterOpening, _ := strings.Cut(arg, "${")
		name, _, closed := strings.Cut(strings.TrimPrefix(afterOpening, "env:"), "}")
		switch {
		case isContainerTool && i > 0 && (s.Args[i-1] == "-e" || s.Args[i-1] == "--env") && unpassed(arg):
			notes = append(notes, fmt.Sprintf("The container will not get %s unless the server does. Pass it on with --env %[1]s, before the command.", arg))
		case closed && !isShell && unpassed(name):
			notes = append(notes, fmt.Sprintf(`prime does not expand ${%s} in an argument. A shell can: --env %[1]s -- sh -c 'exec COMMAND "$%[1]s"'`, name))
		}
	}
	return notes
}
