package system

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

// quoteForCmd writes the command line itself if cmd.exe will read it, as it does for
// a batch file. With the usual quoting, an argument with & would run a command.
func quoteForCmd(cmd *exec.Cmd) error {
	args := cmd.Args[min(1, len(cmd.Args)):]
	name := strings.ToLower(filepath.Base(cmd.Path))
	at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "/c") })
	var switches, words []string
	var line string
	var err error
	switch {
	case filepath.Ext(name) == ".cmd", filepath.Ext(name) == ".bat":
		words = slices.Concat([]string{cmd.Path}, args)
		line, err = cmdLine(words)
	case name == "cmd.exe" && at >= 0:
		switches, words = args[:at], args[at+1:]
		line, err = cmdScript(words, cmd.Environ())
	default:
		return nil
	}
	if err != nil {
		if runNpxWithoutCmd(cmd, words) {
			return nil
		}
		return err
	}
	dir, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(dir, "cmd.exe")
	// No AutoRun commands, no !X!, and only the outer quotes are dropped.
	start := slices.Concat([]string{cmd.Path, "/d", "/v:off", "/s"}, switches, []string{"/c"})
	attributes(cmd).CmdLine = windows.ComposeCommandLine(start) + ` "` + line + `"`
	return nil
}

// runNpxWithoutCmd makes cmd do what npx.cmd does, if that is the program in words.
// npx escapes a % or a quote itself, and addresses and JSON are full of them.
func runNpxWithoutCmd(cmd *exec.Cmd, words []string) bool {
	environ := cmd.Environ()
	batch := FindProgram(words[0], environ)
	if IsPath(words[0]) {
		batch = programAt(from(cmd.Dir, words[0]), environ)
	}
	dir, name := filepath.Split(batch)
	script := filepath.Join(dir, `node_modules\npm\bin\npx-cli.js`)
	node := cmp.Or(find("node.exe", dir, environ), FindProgram("node.exe", environ))
	needsShell := slices.Contains(words, "&&") || strings.ContainsAny(strings.Join(words, ""), "\r\n")
	if !strings.EqualFold(name, "npx.cmd") || !isFile(script) || node == "" || needsShell {
		return false
	}
	cmd.Path, cmd.Args = node, slices.Concat([]string{node, script}, words[1:])
	return true
}

// cmdScript writes what follows "cmd /c". One word is a line for the shell, as after
// "sh -c". Several are programs and their arguments, with && between the programs.
func cmdScript(words, environ []string) (string, error) {
	if len(words) == 1 && !isFile(words[0]) {
		return words[0], nil
	}
	var commands []string
	for len(words) > 0 {
		end := slices.Index(words, "&&")
		if end < 0 {
			end = len(words)
		}
		command := slices.Clone(words[:end])
		if end > 0 && !IsPath(command[0]) {
			// cmd.exe would look first in the working directory, where a repository could supply it.
			command[0] = cmp.Or(FindProgram(command[0], environ), command[0])
		}
		line, err := cmdLine(command)
		if err != nil {
			return "", err
		}
		commands, words = append(commands, line), words[min(end+1, len(words)):]
	}
	return strings.Join(commands, " && "), nil
}

// operators are what cmd.exe acts on outside quotes.
const operators = "&|<>^()"

// cmdLine quotes words so that they stay text through cmd.exe, and through a batch file's %*.
func cmdLine(words []string) (string, error) {
	quoted := slices.Clone(words)
	for i, word := range words {
		if err := checkForCmd(word); err != nil {
			// The word itself may be a secret.
			return "", fmt.Errorf("cmd.exe cannot pass on argument %d, which has %w; run the program itself, such as node with the script", i, err)
		}
		if word == "" || strings.ContainsAny(word, operators+"\" \t,;=!") {
			escaped := windows.EscapeArg(" " + word) // The space makes it add quotes.
			quoted[i] = `"` + escaped[len(`" `):]
		}
	}
	return strings.Join(quoted, " "), nil
}

// checkForCmd names the part of word that no quoting protects.
func checkForCmd(word string) error {
	parts := strings.Split(word, `"`)
	switch {
	case strings.Contains(word, "%"):
		return errors.New("a % sign")
	case strings.ContainsAny(word, "\r\n"):
		return errors.New("a line break")
	case len(parts)%2 == 0:
		return errors.New("a lone quote")
	}
	// cmd.exe does not know \", and so takes every second part to be outside quotes.
	for i := 1; i < len(parts); i += 2 {
		if strings.ContainsAny(parts[i], operators) {
			return fmt.Errorf("one of %s between quotes", operators)
		}
	}
	return nil
}
