package system

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

const (
	// ProgramSuffix ends the name of a program's file.
	ProgramSuffix = ".exe"
	defaultPath   = ""
	// runnable are the endings that need no other program. PATHEXT also lists some,
	// such as .js, that a shell would open in whatever is registered for them.
	runnable = ".com;.exe;.bat;.cmd"
)

func isRunnable(ending string) bool {
	return slices.Contains(strings.Split(runnable, ";"), strings.ToLower(ending))
}

// programAt returns the program that path names, with its ending from PATHEXT, or "".
func programAt(path string, environ []string) string {
	if isRunnable(filepath.Ext(path)) && isFile(path) {
		return path
	}
	for ending := range strings.SplitSeq(strings.ToLower(cmp.Or(Getenv(environ, "PATHEXT"), runnable)), ";") {
		if isRunnable(ending) && isFile(path+ending) {
			return path + ending
		}
	}
	return ""
}

// adaptToScript gives cmd's path its ending. Node keeps a script for sh, npx, beside npx.cmd.
func adaptToScript(cmd *exec.Cmd) {
	if file, err := filepath.Abs(programFile(cmd)); err == nil && cmd.Err == nil {
		cmd.Path = cmp.Or(programAt(file, cmd.Environ()), file)
	}
}

// quoteForCmd writes the command line itself if cmd.exe will read it, as it does for
// a batch file. With the usual quoting, an argument with & would run a command.
func quoteForCmd(cmd *exec.Cmd) error {
	args := cmd.Args[min(1, len(cmd.Args)):]
	var line string
	var err error
	switch name := strings.ToLower(filepath.Base(cmd.Path)); {
	case filepath.Ext(name) == ".cmd", filepath.Ext(name) == ".bat":
		line, err = cmdLine(slices.Concat([]string{cmd.Path}, args))
		args = nil
	case name == "cmd.exe":
		at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "/c") })
		if at < 0 {
			return nil
		}
		line, err = cmdScript(args[at+1:], cmd.Environ())
		args = args[:at]
	default:
		return nil
	}
	if err != nil {
		return err
	}
	dir, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(dir, "cmd.exe")
	if strings.Contains(line, percent) {
		cmd.Env = append(cmd.Environ(), strings.Trim(percent, "%")+"=%")
	}
	// No AutoRun commands, no !X!, and only the outer quotes are dropped.
	switches := slices.Concat([]string{cmd.Path, "/d", "/v:off", "/s"}, args, []string{"/c"})
	attributes(cmd).CmdLine = windows.ComposeCommandLine(switches) + ` "` + line + `"`
	return nil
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

// percent stands for %, which cmd.exe expands even inside quotes, though only once.
const percent = "%PRIME_PERCENT%"

// cmdLine quotes words so that they stay text through cmd.exe, and through a batch file's %*.
func cmdLine(words []string) (string, error) {
	const special = "&|<>^()"
	quoted := make([]string, len(words))
	for i, word := range words {
		// cmd.exe does not know \", and so takes every second part to be outside quotes.
		parts := strings.Split(word, `"`)
		for n, part := range parts {
			if n%2 == 1 && (strings.ContainsAny(part, special) || n == len(parts)-1) {
				return "", fmt.Errorf("cmd.exe cannot pass on argument %d, which has a lone quote, or one of %s between quotes; run the program itself, such as node with the script", i, special)
			}
		}
		if strings.ContainsAny(word, "\r\n") {
			return "", fmt.Errorf("cmd.exe cannot pass on argument %d, which has a line break; run the program itself, such as node with the script", i)
		}
		if word == "" || strings.ContainsAny(word, special+"\" \t,;=%!") {
			word = windows.EscapeArg(" " + word) // The space makes it add quotes.
			word = `"` + word[len(`" `):]
		}
		quoted[i] = strings.ReplaceAll(word, "%", percent)
	}
	return strings.Join(quoted, " "), nil
}

func checkScript(*exec.Cmd) error { return nil }

// startError names the real cause of a failed start.
func startError(cmd *exec.Cmd, err error) error {
	switch file := programFile(cmd); {
	case isDir(file):
		return errors.New("it is a directory")
	case !isFile(file):
		return errors.New("there is no such file")
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, windows.ERROR_BAD_EXE_FORMAT):
		return errors.New("it is not a Windows program; give a script's interpreter as the command")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
