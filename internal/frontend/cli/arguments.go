package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// arguments are what the command line gave a tool, before its schema is known.
type arguments struct {
	object params.Object
	words  []params.Word
}

// An argumentReader reads the arguments for a server from words, files and stdin.
type argumentReader struct {
	ctx       context.Context
	stdinRead bool
}

// readArguments reads everything that can be wrong without starting a server.
func (r *argumentReader) readArguments(texts []string, source string) (given arguments, err error) {
	if given.words, err = r.readWords(texts); err != nil {
		return given, err
	}
	if source == "" {
		return given, nil
	}
	data := []byte(source)
	isFile := source == "-" || source[0] == '@'
	if isFile {
		if data, err = r.readInput("--args", strings.TrimPrefix(source, "@")); err != nil {
			return given, err
		}
	}
	switch given.object, err = params.ParseObject(data); {
	case err == nil:
		return given, nil
	case isFile:
		return given, usagef("--args %s %v", source, err)
	case !strings.ContainsAny(source, "{["):
		return given, usagef("--args takes a JSON object; to read a file, put @ before its path")
	}
	return given, usagef("--args %v", err)
}

// readWords parses key=value words, and puts the text of a file in place of its path.
func (r *argumentReader) readWords(texts []string) ([]params.Word, error) {
	var words []params.Word
	for i, text := range texts {
		word, ok := params.ParseWord(text)
		switch {
		case strings.HasPrefix(text, "{"):
			return nil, usagef("argument %d is not key=value; a JSON object goes after --args", i+1)
		case !ok:
			return nil, usagef("argument %d is not key=value, key:=JSON or key@=FILE", i+1)
		case word.Form == params.File:
			data, err := r.readInput(word.Name, word.Value)
			if err != nil {
				return nil, err
			}
			word.Value = string(data)
		}
		words = append(words, word)
	}
	return words, nil
}

func (r *argumentReader) readInput(purpose, path string) ([]byte, error) {
	if path == "" {
		return nil, usagef("%s: the path of a file is missing", purpose)
	}
	if path == "-" && r.stdinRead {
		return nil, usagef("%s: stdin can be read only once", purpose)
	}
	r.stdinRead = r.stdinRead || path == "-"
	data, err := readFile(r.ctx, path)
	if err != nil && r.ctx.Err() == nil {
		return nil, usagef("%s: cannot read %s: %v", purpose, path, withoutPath(err))
	}
	return data, err
}

func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// typed returns the arguments as the tool's schema wants them.
func (a *arguments) typed(id string, tool host.Tool, warn func(string)) (json.RawMessage, error) {
	schema := params.Parse(tool.InputSchema())
	refuse := func(problem, advice string) error {
		return usageError(
			fmt.Sprintf("%s: %s; nothing was sent\n  %s%s", id, problem, tool.Name(), schema.Signature()),
			fmt.Sprintf(`%sRun "%s" for the details.`, advice, commandLine("describe", id, tool.Name())))
	}
	for _, word := range a.words {
		if err := a.object.Add(schema, word); err != nil {
			return nil, refuse(err.Error(), wordAdvice(schema, word))
		}
	}
	advice := ""
	if name, near := a.misspelt(schema); near != "" {
		advice = fmt.Sprintf("Did you mean %q for %q? ", near, name)
	}
	if missing := a.object.Missing(schema); len(missing) > 0 {
		return nil, refuse(tool.Name()+" needs "+strings.Join(missing, ", "), advice)
	}
	if advice != "" {
		// Most servers ignore an unknown argument, and the mistake would go unseen.
		warn(advice + tool.Name() + " does not declare it, but it is sent as given.")
	}
	return a.object.JSON(), nil
}

// wordAdvice gives the way round a word that did not fit, as the schema may be the one that is wrong.
func wordAdvice(schema params.Schema, word params.Word) string {
	name := termtext.ShellJoin(word.Name)
	switch _, err := schema.Member(word.Name).Value(word.Value); {
	case word.Form == params.JSON || err == nil || !utf8.ValidString(word.Value):
		return ""
	case slices.Contains(schema.Member(word.Name).Types(), "array"):
		return fmt.Sprintf("Repeat %s=ITEM for each item, or write %[1]s:=JSON, as an item that begins with [ needs. ", name)
	}
	return fmt.Sprintf("%s:=JSON sends a value unchecked. ", name)
}

// misspelt finds a name that the schema lacks, and the near one that it has and was not given.
func (a *arguments) misspelt(schema params.Schema) (name, near string) {
	names := a.object.Names()
	var declared, unused []string
	for _, property := range schema.Properties() {
		if declared = append(declared, property.Name); !slices.Contains(names, property.Name) {
			unused = append(unused, property.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(declared, name) {
			if near := rank.Nearest(name, unused); near != "" {
				return name, near
			}
		}
	}
	return "", ""
}

// readTexts reads the words of a prompt or a URI template, whose values are all text.
func (r *argumentReader) readTexts(texts []string) (map[string]string, error) {
	words, err := r.readWords(texts)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, word := range words {
		switch _, repeated := values[word.Name]; {
		case repeated:
			return nil, usagef("%s is given twice", word.Name)
		case word.Form == params.JSON:
			return nil, usagef("%s takes text: write it with = and not :=", word.Name)
		case !utf8.ValidString(word.Value):
			return nil, usagef("%s is not UTF-8 text", word.Name)
		}
		values[word.Name] = word.Value
	}
	return values, nil
}
