package addform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// MarkCommand puts "--" before a command that follows the name without it, as
// in "NAME npx -y package". From there on, every word is the command's. It also
// repeats the flag in Claude Code's "-e A=1 B=2".
func MarkCommand(flags []urfave.Flag, words []string) []string {
	words = slices.Clone(words)
	named := false
	envFlag := plainValueFlag
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		flag := argv.Find(flags, words[i])
		if flag != nil {
			envFlag = flagToRepeat(flag, words[i:])
		}
		switch {
		case isAssignment(words[i]):
			words[i] = envFlag + "=" + words[i]
		case flag != nil && argv.TakesValue(flag) && !strings.Contains(words[i], "="):
			i++
		case argv.IsFlag(words[i]), named && isURL(words[i]):
		case named:
			return slices.Concat(words[:i], []string{"--"}, words[i:])
		default:
			named = true
		}
	}
	return words
}

const plainValueFlag = "--env-value"

// flagToRepeat returns the flag for the KEY=TEXT words after flag, which is the
// first of words. Only a flag that took such a pair itself is repeated.
func flagToRepeat(flag urfave.Flag, words []string) string {
	_, value, attached := strings.Cut(words[0], "=")
	if !attached && len(words) > 1 {
		value = words[1]
	}
	if name := flag.Names()[0]; strings.HasPrefix(name, "env") && isAssignment(value) {
		return "--" + name
	}
	return plainValueFlag
}

func isURL(word string) bool { return strings.Contains(word, "://") }

// Parse reads the words after "add". An error is a [*host.Error].
func Parse(h *host.Host, words []string) (form Form, err error) {
	flags := Flags()
	marked := MarkCommand(flags, words)
	err = withFlags(flags, marked, func(c *urfave.Context, line argv.Line) (err error) {
		form, err = readForm(h, c, line)
		return err
	})
	form.Notes = append(form.Notes, MisplacedFlags(flags, words)...)
	return form, usageError("add", err)
}

// MisplacedFlags returns a note if one of our own flags follows a command that
// has no "--" before it. The person may have meant it for either program.
func MisplacedFlags(flags []urfave.Flag, words []string) []string {
	marked := MarkCommand(flags, words)
	if len(marked) == len(words) {
		return nil
	}
	for _, word := range marked[slices.Index(marked, "--"):] {
		if flag := argv.Find(flags, word); flag != nil {
			written, _, _ := strings.Cut(word, "=")
			return []string{fmt.Sprintf("%s follows the command, so the command gets it. A flag for prime goes before the command.", written)}
		}
	}
	return nil
}

// ParseChange reads the words after "set". An error is a [*host.Error].
func ParseChange(words []string) (name string, change Change, err error) {
	err = withFlags(ChangeFlags(), words, func(c *urfave.Context, line argv.Line) (err error) {
		if len(line.Args) != 1 {
			return errors.New("set takes one NAME: a URL goes after --url, and a command after --")
		}
		if len(line.Flags) == 0 && line.Rest == nil {
			return errors.New("set needs a flag that says what to change")
		}
		name = line.Args[0]
		if change, err = readChange(c); err != nil {
			return err
		}
		change.Unset = append(change.Unset, c.StringSlice("unset")...)
		return change.setCommand(line.Rest)
	})
	return name, change, usageError("set", err)
}

// withFlags calls read with the flags and the other words.
func withFlags(flags []urfave.Flag, words []string, read func(*urfave.Context, argv.Line) error) error {
	line, err := argv.Split(flags, words)
	if err != nil {
		return err
	}
	action := func(c *urfave.Context) error { return read(c, line) }
	return argv.App(&urfave.Command{Name: "add", Flags: flags, Action: action}).Run(append([]string{"add"}, line.Flags...))
}

func readForm(h *host.Host, c *urfave.Context, line argv.Line) (form Form, err error) {
	if err := checkWords(c, line); err != nil {
		return form, err
	}
	change, err := readChange(c)
	if err != nil {
		return form, err
	}
	if len(line.Args) == 2 {
		change.Set.URL = line.Args[1]
	}
	if c.IsSet("service") {
		form, err = readService(h, c, line)
	} else {
		err = change.setCommand(line.Rest)
	}
	if err != nil {
		return form, err
	}
	form.Name, form.Force, form.Yes = line.Args[0], c.Bool("force"), c.Bool("yes")
	if form.Notes, err = change.CheckVariables(h, form.Name); err != nil {
		return form, err
	}
	err = change.apply(h, &form.Server)
	form.Notes = append(form.Notes, unpassedVariables(form.Server)...)
	return form, err
}

func checkWords(c *urfave.Context, line argv.Line) error {
	hasURL := len(line.Args) == 2
	switch {
	case len(line.Args) == 0:
		return errors.New("add needs a NAME for the server")
	case isURL(line.Args[0]):
		return errors.New("add needs a NAME before the URL")
	case len(line.Args) > 2 || hasURL && c.IsSet("url"):
		return errors.New("add takes one URL")
	case c.IsSet("service") && (hasURL || c.IsSet("url")):
		return errors.New("--service supplies the URL or command; fill it in with --set")
	case c.IsSet("scope") && c.String("scope") != "user":
		return errors.New("--scope can only be user, as prime's servers are available in every directory; --cwd runs one in a project")
	case c.IsSet("set") && !c.IsSet("service"):
		return errors.New("--set needs --service")
	}
	return nil
}

func readService(h *host.Host, c *urfave.Context, line argv.Line) (Form, error) {
	values, err := pairFlag{name: "set", separator: "=", form: "FIELD=VALUE"}.read(c)
	if err != nil {
		return Form{}, err
	}
	form, err := FromService(h, line.Args[0], c.String("service"), values)
	if err != nil {
		return form, err
	}
	err = form.appendArgs(line.Rest)
	return form, err
}
