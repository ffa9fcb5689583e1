package cli

import (
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// A command is a word of the command line, and what it does.
type command struct {
	name string
	// args shows the positional arguments, and is what they are checked against
	// and completed from: "NAME TOOL [ARG]...". Brackets mark an optional one,
	// and a final "..." allows any number more.
	args string
	// takesCommand is set if a program's command line may follow "--".
	takesCommand bool
	summary      string
	details      string
	examples     []string
	flags        []urfave.Flag
	subcommands  []*command
	hidden       bool
	// group is the heading that the command is under in its parent's help.
	group string
	// prepare, if set, rewrites the words before flags are sorted from arguments.
	prepare func(flags []urfave.Flag, words []string) []string
	// anyProfile lets the command, and those below it, begin with a profile that cannot be used.
	anyProfile bool
	// ignoresInterrupts keeps even a second SIGINT from ending the command, unless it reads a terminal.
	ignoresInterrupts bool
	// explain, if set, runs in place of the help when all arguments are there, as in "call NAME TOOL --help".
	explain func(*invocation) error
	// run may be nil in a command that only groups others.
	run func(*invocation) error
}

func (c *command) subcommand(name string) *command {
	for _, sub := range c.subcommands {
		if sub.name == name {
			return sub
		}
	}
	return nil
}

// takesWords reports whether the last arguments are key=value words.
func (c *command) takesWords() bool {
	return strings.HasSuffix(c.args, "[ARGUMENT]...") || strings.HasSuffix(c.args, "[KEY=VALUE]...")
}

func (c *command) visibleSubcommands() []*command {
	return slices.DeleteFunc(slices.Clone(c.subcommands), func(sub *command) bool { return sub.hidden })
}

// walk follows the words that name commands, and returns the other words.
func (c *command) walk(words []string) (commandPath, []string) {
	path := commandPath{c}
	var flags []string
	for len(words) > 0 {
		length := 1
		if sub := path.last().subcommand(words[0]); sub != nil {
			path = append(path, sub)
		} else if argv.IsFlag(words[0]) {
			if flag := argv.Find(globalFlags(), words[0]); flag != nil && argv.TakesValue(flag) && !strings.Contains(words[0], "=") {
				length = min(2, len(words))
			}
			flags = append(flags, words[:length]...)
		} else {
			break
		}
		words = words[length:]
	}
	return path, append(flags, words...)
}

// A commandPath leads from the root to one command.
type commandPath []*command

func (p commandPath) last() *command { return p[len(p)-1] }

func (p commandPath) names() []string {
	names := make([]string, len(p))
	for i, c := range p {
		names[i] = c.name
	}
	return names
}

func (p commandPath) String() string { return strings.Join(p.names(), " ") }

func (p commandPath) helpHint() string { return fmt.Sprintf(`Run "%s --help" for examples.`, p) }

func (p commandPath) checkArgs(args []string) error {
	c := p.last()
	wanted := strings.Fields(c.args)
	switch {
	case c.takesCommand:
		return nil
	case len(args) < len(wanted) && wanted[len(args)][0] != '[':
		return usagef("%s is missing from \"%s %s\"", strings.TrimSuffix(wanted[len(args)], "..."), p, c.args)
	case len(args) > len(wanted) && !strings.HasSuffix(c.args, "..."):
		return usagef("too many arguments for %q", strings.TrimSpace(p.String()+" "+c.args))
	}
	return nil
}

// ourName translates what other programs call our commands. The result is only suggested.
func ourName(word string) string {
	switch word {
	case "ls":
		return "list"
	case "rm", "delete":
		return "remove"
	case "show":
		return "get"
	case "auth", "connect":
		return "login"
	case "run":
		return "call"
	}
	return word
}

func (p commandPath) unknownCommand(word string) error {
	hint := fmt.Sprintf(`Run "%s --help" to see the commands.`, p)
	// A command one level down is offered too, for those who leave out "mcp".
	var names, lines []string
	offer := func(name, line string) {
		names = append(names, name)
		lines = append(lines, line)
	}
	for _, sub := range p.last().visibleSubcommands() {
		offer(sub.name, sub.name)
	}
	for _, sub := range p.last().visibleSubcommands() {
		for _, inner := range sub.visibleSubcommands() {
			offer(inner.name, sub.name+" "+inner.name)
		}
	}
	offer("version", "--version")
	if near := rank.Nearest(ourName(word), names); near != "" {
		hint = fmt.Sprintf(`Did you mean "%s %s"? %s`, p, lines[slices.Index(names, near)], hint)
	}
	return usageError(fmt.Sprintf("%q has no command %q", p, word), hint)
}
