package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
)

// maxCommandSize bounds the search for the end of a quote.
const maxCommandSize = 64 << 10

// isAddCommand recognises "claude mcp add", the same command of other clients,
// and "code --add-mcp".
func isAddCommand(line string) bool {
	words := strings.Fields(strings.TrimPrefix(line, "$ "))
	if len(words) < 3 || isOwnName(words[0]) {
		return false
	}
	return words[1] == "--add-mcp" || words[1] == "mcp" && (words[2] == "add" || words[2] == "add-json")
}

func isOwnName(word string) bool { return word == program.UsualName || word == program.Name() }

// readCommands reads one entry from each command in text. It runs nothing.
func (s source) readCommands(text string) (entries []rawEntry, err error) {
	// Text copied from a web page often has no-break spaces.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "$(pwd)", "${PWD}", "`pwd`", "${PWD}").Replace(text)
	command, number := "", 0
	for line := range strings.Lines(text) {
		number++
		trimmed := strings.TrimSpace(line)
		if command == "" && (trimmed == "" || trimmed[0] == '#') {
			continue
		}
		// A copied line often has spaces after the backslash that continues it.
		if continued, ok := strings.CutSuffix(trimmed, `\`); ok {
			command += continued + " "
			continue
		}
		command += line
		if len(command) > maxCommandSize {
			return nil, fmt.Errorf("line %d: the command is longer than the limit of %d KiB", number, maxCommandSize>>10)
		}
		words, err := shellquote.Split(keepBackslashes(strings.TrimPrefix(strings.TrimSpace(command), "$ ")))
		if err != nil {
			continue // The quote may close on a later line.
		}
		e, err := s.readCommand(words)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		entries, command = append(entries, e), ""
	}
	if command != "" {
		return nil, fmt.Errorf("line %d: the command ends inside a quote or after a backslash", number)
	}
	return entries, nil
}

// keepBackslashes escapes each backslash outside quotes on Windows, where it is part of a path.
func keepBackslashes(command string) string {
	if !system.HasCmd {
		return command
	}
	quotedOrBackslash := regexp.MustCompile(`'[^']*'|"(?:\\.|[^"\\])*"|\\["']?`)
	return quotedOrBackslash.ReplaceAllStringFunc(command, func(match string) string {
		if match == `\` {
			return `\\`
		}
		return match
	})
}

func (s source) readCommand(words []string) (rawEntry, error) {
	if comment := slices.Index(words, "#"); comment >= 0 {
		words = words[:comment]
	}
	switch {
	case !isAddCommand(strings.Join(words, " ")) || len(words) < 3:
		return rawEntry{}, errors.New(`this is not a command such as "claude mcp add"`)
	case slices.ContainsFunc(words, needsShell):
		return rawEntry{}, errors.New("the command needs a shell to run another; put that command's output, or a variable, in its place")
	case words[1] == "--add-mcp":
		fields, err := parseEntry(words[2])
		return rawEntry{source: s, name: fields.Get("name").Str, fields: fields}, err
	}
	c := addCommand{fields: map[string]any{}}
	if err := c.read(words[3:]); err != nil {
		return rawEntry{}, err
	}
	if len(c.args) == 0 {
		return rawEntry{}, errors.New("the command gives no name")
	}
	e := rawEntry{source: s, name: c.args[0], fromShell: true}
	if words[2] != "add-json" {
		e.fields = c.entry()
		return e, nil
	}
	if len(c.args) != 2 {
		return e, errors.New("add-json takes a name and one JSON object in quotes")
	}
	var err error
	e.fields, err = parseEntry(c.args[1])
	return e, err
}

func needsShell(word string) bool {
	return slices.Contains([]string{"&&", "||", "|", ";"}, word) || strings.Contains(word, "$(") || strings.Contains(word, "`")
}

func parseEntry(text string) (gjson.Result, error) {
	fields, err := parseJSON([]byte(text))
	if err != nil {
		return fields, fmt.Errorf("in its JSON, %w", err)
	}
	return fields, nil
}

// An addCommand is the words after "mcp add", with the flags as fields of an entry.
type addCommand struct {
	args   []string
	fields map[string]any
}

// read takes the clients' own flags from anywhere before "--", as the clients do.
// After the command has begun, any other flag is the command's.
func (c *addCommand) read(words []string) error {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		flag, value, hasValue := strings.Cut(word, "=")
		field, isKnown := flagFields[flag]
		switch {
		case word == "--":
			c.args = append(c.args, words...)
			return nil
		case slices.Contains([]string{"--trust", "--client-secret", "--global", "--web"}, word):
		case !isKnown && strings.HasPrefix(word, "-") && len(c.args) < 2:
			return errors.New("the command has a flag that import does not know")
		case !isKnown:
			c.args = append(c.args, word)
		case hasValue:
			c.set(field, value)
		case len(words) == 0:
			return fmt.Errorf("%s needs a value", flag)
		default:
			c.set(field, words[0])
			words = words[1:]
			// In Claude Code, one -e takes several pairs.
			for field == "env" && len(words) > 0 && secret.IsAssignment(words[0]) {
				c.set(field, words[0])
				words = words[1:]
			}
		}
	}
	return nil
}

// flagFields are the fields that the clients' flags fill.
var flagFields = map[string]string{
	"-s": "", "--scope": "", "--description": "",
	"-t": "type", "--transport": "type", "--type": "type",
	"-H": "headers", "--header": "headers",
	"-e": "env", "--env": "env",
	"--include-tools": "enabledTools", "--tools": "enabledTools", "--exclude-tools": "disabledTools",
	"--client-id": "oauth.clientId", "--oauth-client-id": "oauth.clientId",
	"--oauth-client-secret": "oauth.clientSecret", "--callback-port": "oauth.callbackPort",
	"--bearer-token-env-var": "bearer_token_env_var", "--oauth-resource": "oauth_resource",
	"--url": "url", "--timeout": "timeout",
}

func (c *addCommand) set(field, value string) {
	object, member, isNested := strings.Cut(field, ".")
	switch {
	case isNested:
		c.setMember(object, member, value)
	case field == "headers":
		name, value, _ := strings.Cut(value, ":")
		c.setMember(field, name, value)
	case field == "env":
		name, value, hasValue := strings.Cut(value, "=")
		if !hasValue {
			value = "${" + name + "}"
		}
		c.setMember(field, name, value)
	case field == "enabledTools" || field == "disabledTools":
		earlier, _ := c.fields[field].(string)
		c.fields[field] = earlier + "," + value
	case field != "":
		c.fields[field] = value
	}
}

func (c *addCommand) setMember(field, name, value string) {
	object, _ := c.fields[field].(map[string]string)
	put(&object, name, value)
	c.fields[field] = object
}

// entry returns the command as a client would have saved it.
func (c *addCommand) entry() gjson.Result {
	target := c.args[1:]
	switch {
	case len(target) == 0:
	case strings.Contains(target[0], "://") || slices.Contains([]any{"http", "sse"}, c.fields["type"]):
		c.fields["url"] = target[0]
		c.fields["args"] = target[1:] // The preview names any as not carried over.
	default:
		c.fields["command"] = target[0]
		c.fields["args"] = target[1:]
		c.fields["type"] = cmp.Or[any](c.fields["type"], "stdio")
	}
	entry, _ := json.Marshal(c.fields) // It holds only text.
	return gjson.ParseBytes(entry)
}
