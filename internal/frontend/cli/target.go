package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// oneOffID is what messages call a server that has no name.
const oneOffID = "server"

// A target is how a command named its server: by a connection's id, or as a
// one-off server, by a URL or with --stdio.
type target struct {
	id string
	// words name it again, in a command that a hint suggests.
	words []string
	// addWords follow "add NAME" to save it. Only a one-off server has them.
	addWords []string
}

func (t target) isOneOff() bool { return t.addWords != nil }

// serverFlags returns the flags of a command whose first argument names a server.
func serverFlags(own ...urfave.Flag) []urfave.Flag {
	return append(own, argv.Text("stdio", "in place of NAME, run `COMMAND` as a server, and save nothing"))
}

func isURL(name string) bool { return strings.Contains(name, "://") }

// oneOff makes the entry for a URL, or else for the command line in stdio.
func oneOff(address, stdio string) (target, host.Server, error) {
	if stdio != "" {
		return oneOffCommand(stdio)
	}
	entry := host.Server{URL: address}
	if len(secret.InURL(address)) > 0 {
		address = "URL"
	}
	t := target{id: oneOffID, words: []string{address}, addWords: []string{"--url", address}}
	if parsed, err := url.Parse(entry.URL); err == nil && strings.HasSuffix(strings.TrimSuffix(parsed.Path, "/"), "/sse") {
		entry.Type = "sse"
		t.addWords = append(t.addWords, "--transport", "sse")
	}
	return t, entry, nil
}

func oneOffCommand(line string) (target, host.Server, error) {
	words, err := system.ShellSplit(line)
	if err != nil {
		return target{}, host.Server{}, usagef("--stdio has a quote or a backslash that does not end")
	}
	if len(words) == 0 {
		return target{}, host.Server{}, usagef("--stdio needs a command")
	}
	if secret.IsAssignment(words[0]) {
		// No shell runs the line, but env sets variables in the same way.
		words = slices.Insert(words, 0, "env")
	}
	t := target{id: oneOffID, words: []string{"--stdio", line}, addWords: slices.Concat([]string{"--"}, words)}
	if len(secret.InArgs(words)) > 0 {
		t.words, t.addWords = []string{"--stdio", "COMMAND"}, []string{"--", "COMMAND"}
	}
	return t, host.Server{Command: words[0], Args: words[1:]}, nil
}

// command writes a command about the server, for a hint.
func (t target) command(verb string, rest ...string) string {
	return program.Command(slices.Concat([]string{verb}, t.words, rest)...)
}

// describeHint is the hint for a mistake in a tool's arguments.
func (t target) describeHint(tool string) string {
	return runHint(t.command("describe", tool), "see what it takes")
}

// reword replaces a hint that would name a one-off server as if it were saved.
func (t target) reword(err error) error {
	e, ok := errors.AsType[*host.Error](err)
	if !ok || !t.isOneOff() {
		return err
	}
	add := func(flags ...string) string {
		return program.Command(slices.Concat([]string{"add", "NAME"}, flags, t.addWords)...)
	}
	switch {
	case e.Code == host.CodeCredentials:
		e.Hint = fmt.Sprintf(`Only a saved server can have a credential. Run "%s" and then "%s". For a key, use --bearer-token-env-var in place of --oauth.`,
			add("--oauth"), program.Command("login", "NAME"))
	case e.Code == host.CodeNotFound && strings.Contains(e.Hint, program.Command("tools", t.id)):
		e.Hint = strings.Replace(e.Hint, program.Command("tools", t.id), t.command("tools"), 1)
	case e.Code == host.CodeNotFound:
		e.Hint = "" // The command knows what was looked for.
	case e.Code == host.CodeInvalidSettings:
		e.Code, e.Hint = host.CodeUsage, ""
	case e.Code == host.CodeStartup && e.Remedy == nil, remedyOf(e) == host.RemedyEditSettings:
		e.Hint = "Add --trace to see what the server was sent and what it said."
	case remedyOf(e) == host.RemedyRaiseTimeout && e.Step != host.StepCall:
		e.Hint = fmt.Sprintf(`A saved server can have longer timeouts. Run "%s" to save it.`, add())
	}
	return err
}

// remedyOf returns the kind of an error's remedy, or "".
func remedyOf(e *host.Error) host.RemedyKind { return cmp.Or(e.Remedy, &host.Remedy{}).Kind }
