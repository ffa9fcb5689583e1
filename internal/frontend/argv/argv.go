// Package argv prepares a command line for urfave/cli, which by itself stops
// reading flags at the first positional argument, splits values at commas and
// quotes a bad value, which may be a secret, in its errors.
package argv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/rank"
)

// ErrNoSuchFlag is the error for a flag that is unknown, and near no known one.
var ErrNoSuchFlag = errors.New("there is no flag")

// A Line is a command line, sorted by the role of each word.
type Line struct {
	// Context has the values of the flags.
	*urfave.Context
	// Flags are each one word, with the flag's full name: --name or --name=value.
	Flags []string
	// Args are the positional arguments before any "--".
	Args []string
	// Rest is what follows "--". It is nil only if there is no "--".
	Rest []string
}

// Even with HideHelp, urfave/cli would answer --help in place of its caller.
func init() { urfave.HelpFlag = nil }

// Parse reads words. No error quotes a value. With an error, the line has no
// Context, and only the words before the mistake.
func Parse(flags []urfave.Flag, words []string) (Line, error) {
	line, err := split(flags, words)
	if err != nil {
		return line, err
	}
	app := urfave.App{Flags: flags, HideHelp: true, DisableSliceFlagSeparator: true, Action: func(c *urfave.Context) error {
		line.Context = c
		return nil
	}}
	err = app.Run(append([]string{""}, line.Flags...))
	return line, err
}

// split sorts words, and checks those that are flags.
func split(flags []urfave.Flag, words []string) (Line, error) {
	var line Line
	seen := map[string]bool{}
	for i := 0; i < len(words); i++ {
		if words[i] == "--" {
			line.Rest = append([]string{}, words[i+1:]...)
			break
		}
		if !IsFlag(words[i]) {
			line.Args = append(line.Args, words[i])
			continue
		}
		written, value, hasValue := strings.Cut(words[i], "=")
		flag := Find(flags, written)
		if flag == nil {
			return line, unknownFlag(flags, written)
		}
		name := "--" + flag.Names()[0]
		if !hasValue && TakesValue(flag) {
			if i++; i == len(words) || words[i] == "--" || Find(flags, words[i]) != nil {
				return line, fmt.Errorf("%s needs a value", name)
			}
			value, hasValue = words[i], true
		}
		if err := check(flag, value, hasValue, seen[name]); err != nil {
			return line, fmt.Errorf("%s %w", name, err)
		}
		if seen[name] = true; hasValue {
			name += "=" + value
		}
		line.Flags = append(line.Flags, name)
	}
	return line, nil
}

func check(flag urfave.Flag, value string, hasValue, repeated bool) error {
	// urfave/cli copies a list through JSON, which would put U+FFFD in the place of such bytes.
	if _, isList := flag.(*urfave.StringSliceFlag); isList && !utf8.ValidString(value) {
		return errors.New("is not UTF-8 text")
	}
	switch flag.(type) {
	case *urfave.StringSliceFlag:
		return nil
	case *urfave.BoolFlag:
		if _, err := strconv.ParseBool(value); hasValue && err != nil {
			return errors.New("takes no value")
		}
		return nil
	case *urfave.IntFlag:
		// A leading zero would be read as octal.
		if n, err := strconv.Atoi(value); err != nil || n <= 0 || strconv.Itoa(n) != value {
			return errors.New("takes a positive whole number")
		}
	case *urfave.DurationFlag:
		if d, err := time.ParseDuration(value); err != nil || d < time.Millisecond {
			return errors.New("takes a time with its unit, such as 500ms, 90s or 5m")
		}
	}
	switch {
	case repeated:
		return errors.New("is given twice")
	case value == "":
		return errors.New("needs a value")
	}
	return nil
}

func unknownFlag(flags []urfave.Flag, written string) error {
	var names []string
	for _, flag := range flags {
		names = append(names, flag.Names()[0])
	}
	if near := rank.Nearest(strings.TrimLeft(written, "-"), names); near != "" {
		return fmt.Errorf("there is no flag %s; did you mean --%s?", written, near)
	}
	// A value may follow a short flag's letter, or a space within quotes.
	if written, _, _ = strings.Cut(written, " "); !strings.HasPrefix(written, "--") {
		written = string([]rune(written)[:min(2, len([]rune(written)))])
	}
	return fmt.Errorf("%w %s", ErrNoSuchFlag, written)
}

// IsFlag reports whether word is written as a flag.
func IsFlag(word string) bool { return len(word) > 1 && word[0] == '-' && word != "--" }

// Find returns the flag that word names, or nil. The word may carry "=value".
func Find(flags []urfave.Flag, word string) urfave.Flag {
	if !IsFlag(word) {
		return nil
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}
