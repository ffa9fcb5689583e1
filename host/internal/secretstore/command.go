package secretstore

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/textfile"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

const (
	commandTimeout = 30 * time.Second
	maxStderrBytes = 4 << 10
)

// Reveal returns the value of the secret called name, and runs its command if it
// has one. environ is the command's environment.
func (s *Secret) Reveal(ctx context.Context, name string, environ []string) (string, error) {
	if s.Command == nil {
		return s.Value, nil
	}
	stdout, stderr := &capped{limit: maxValueBytes + len("\r\n") + 1}, &capped{limit: maxStderrBytes}
	err := run(ctx, s.Command, environ, stdout, stderr)
	text, _ := textfile.Decode([]byte(stdout.text.String())) // It may be a file, printed by cat.
	value := strings.TrimSuffix(strings.TrimSuffix(string(text), "\n"), "\r")
	if err == nil || len(value) > maxValueBytes {
		err = checkValue(value)
	}
	if err == nil {
		return value, nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}

	e := failure.New(failure.Credentials, "the command stored for %s (%s) failed: %v", name, filepath.Base(s.Command[0]), err).
		WithRemedy(failure.StoreSecret, `Check that the command works in a terminal, or run "%s" to replace it.`, program.Command("secret", "set", name)).
		WithVariables(name)
	e.ServerText = stderr.text.String()
	var printed secret.Set
	printed.Keep(value)
	printed.Keep(slices.Concat(secret.InArgs(strings.Fields(e.ServerText)), secret.InArgs(s.Command))...)
	return "", e.Redacted(&printed)
}

func run(ctx context.Context, command, environ []string, stdout, stderr *capped) error {
	ctx, cancel := system.WithTimeout(ctx, commandTimeout)
	defer cancel()
	stdout.full = cancel
	program, err := findProgram(command[0], environ)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, command[1:]...)
	// The root, so that no repository's files can change what the command does.
	cmd.Dir, cmd.Env = "/", environ
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = system.RunTree(cmd) // A password manager may leave its agent running.
	if err != nil && system.TimedOut(ctx) {
		return fmt.Errorf("it ran past the limit of %v", commandTimeout)
	}
	return err
}

// findProgram searches the caller's PATH, which in a session is not this process's.
func findProgram(name string, environ []string) (string, error) {
	if system.IsPath(name) {
		return tilde.Expand(name)
	}
	if path := system.FindProgram(name, environ); path != "" {
		return path, nil
	}
	return "", errors.New("it was not found in PATH")
}

// capped keeps the first bytes that it is given, and calls full, if set, at its limit.
type capped struct {
	text  strings.Builder
	limit int
	full  func()
}

func (c *capped) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), c.limit-c.text.Len())])
	if c.text.Len() == c.limit && c.full != nil {
		c.full()
	}
	return len(p), nil
}
