package addform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/secret"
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
		case secret.IsAssignment(words[i]):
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
	if name := flag.Names()[0]; strings.HasPrefix(name, "env") && secret.IsAssignment(value) {
		return "--" + name
	}
	return plainValueFlag
}

func isURL(word string) bool { return strings.Contains(word, "://") }

// Parse reads the words after "add". An error is a [*host.Error].
func Parse(h *host.Host, words []string) (Form, error) {
	flags := Flags()
	line, err := argv.Parse(flags, MarkCommand(flags, words))
	if err != nil {
		return Form{}, usageError("add", err)
	}
	form, err := Read(h, line)
	form.Notes = append(form.Notes, MisplacedFlags(flags, words)...)
	return form, err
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

// ReadChange reads the line of "set", whose one argument is the server's name.
// An error is a [*host.Error].
func ReadChange(line argv.Line) (change Change, err error) {
	defer func() { err = usageError("set", err) }()
	changesField := slices.ContainsFunc(ChangeFlags(), func(flag urfave.Flag) bool { return line.IsSet(flag.Names()[0]) })
	switch {
	case len(line.Args) != 1:
		return change, errors.New("set takes one NAME: a URL goes after --url, and a command after --")
	case !changesField && line.Rest == nil:
		return change, errors.New("set needs a flag that says what to change")
	}
	if change, err = readFields(line.Context); err != nil {
		return change, err
	}
	change.Unset = append(change.Unset, line.StringSlice("unset")...)
	err = change.setCommand(line.Rest)
	return change, err
}

// Read is [Parse] for a line that is parsed already.
func Read(h *host.Host, line argv.Line) (form Form, err error) {
	defer func() { err = usageError("add", err) }()
	if err := checkWords(line); err != nil {
		return form, err
	}
	if h, err = InScope(h, line.String("scope")); err != nil {
		return form, err
	}
	change, err := readFields(line.Context)
	if err != nil {
		return form, err
	}
	if len(line.Args) == 2 {
		change.Set.URL = line.Args[1]
	}
	if line.IsSet("service") {
		form, err = readService(h, line)
	} else {
		err = change.setCommand(line.Rest)
	}
	if err != nil {
		return form, err
	}
	form.Name, form.Force, form.Yes = line.Args[0], line.Bool("force"), line.Bool("yes")
	form.Scope = line.String("scope")
	if form.Notes, err = change.CheckVariables(h, form.Name); err != nil {
		return form, err
	}
	err = change.apply(h, &form.Server)
	form.fitSandbox()
	form.Notes = append(form.Notes, UnpassedVariables(form.Server)...)
	if line.Bool("store-secrets") {
		form = form.MoveSecrets(h)
	}
	return form, err
}

func checkWords(line argv.Line) error {
	hasURL := len(line.Args) == 2
	switch {
	case len(line.Args) == 0:
		return errors.New("add needs a NAME for the server")
	case isURL(line.Args[0]):
		return errors.New("add needs a NAME before the URL")
	case len(line.Args) > 2 || hasURL && line.IsSet("url"):
		return errors.New("add takes one URL")
	case line.IsSet("service") && (hasURL || line.IsSet("url")):
		return errors.New("--service supplies the URL or command; fill it in with --set")
	case line.IsSet("set") && !line.IsSet("service"):
		return errors.New("--set needs --service")
	}
	return nil
}

func readService(h *host.Host, line argv.Line) (Form, error) {
	values, err := pairFlag{name: "set", separator: "=", form: "FIELD=VALUE"}.read(line.Context)
	if err != nil {
		return Form{}, err
	}
	form, err := FromService(h, line.Args[0], line.String("service"), values)
	if err != nil {
		return form, err
	}
	err = form.appendArgs(line.Rest)
	return form, err
}
