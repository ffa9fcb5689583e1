package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/argv"
	"github.com/prime-mcp/prime/internal/params"
)

// arguments are what the command line gave a tool, before its schema is known.
type arguments struct {
	object params.Object
	words  []params.Word
}

// readArguments reads everything that can be wrong without starting a server.
func (inv *invocation) readArguments(texts []string) (given arguments, err error) {
	if given.words, err = inv.readWords(texts); err != nil {
		return given, err
	}
	source := inv.flags.String("args")
	if source == "" {
		return given, nil
	}
	data := []byte(source)
	if source == "-" || source[0] == '@' {
		if data, err = inv.readInput("--args", strings.TrimPrefix(source, "@")); err != nil {
			return given, err
		}
	}
	if given.object, err = params.ParseObject(data); err != nil {
		return given, inv.path.usageError("--args %v", err)
	}
	return given, nil
}

// readWords parses key=value words, and puts the text of a file in place of its path.
func (inv *invocation) readWords(texts []string) ([]params.Word, error) {
	var words []params.Word
	for i, text := range texts {
		word, ok := params.ParseWord(text)
		switch {
		case strings.HasPrefix(text, "{"):
			return nil, inv.path.usageError("argument %d is not key=value; a JSON object goes after --args", i+1)
		case !ok:
			return nil, inv.path.usageError("argument %d is not key=value, key:=JSON or key@=FILE", i+1)
		case word.Form == params.File:
			data, err := inv.readInput(word.Name, word.Value)
			if err != nil {
				return nil, err
			}
			word.Value = string(data)
		}
		words = append(words, word)
	}
	return words, nil
}

func (inv *invocation) readInput(purpose, path string) ([]byte, error) {
	if path == "-" && inv.stdinRead {
		return nil, inv.path.usageError("%s: stdin can be read only once", purpose)
	}
	inv.stdinRead = inv.stdinRead || path == "-"
	data, err := inv.readFile(path)
	if err != nil && inv.ctx.Err() == nil {
		return nil, inv.path.usageError("%s: cannot read %s: %v", purpose, path, withoutPath(err))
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
func (a arguments) typed(id string, tool host.Tool) (json.RawMessage, error) {
	schema := params.Parse(tool.InputSchema())
	refuse := func(problem, advice string) error {
		return usageError(
			fmt.Sprintf("%s: %s; nothing was sent\n  %s%s", id, problem, tool.Name(), schema.Signature()),
			fmt.Sprintf(`%sRun "%s" for the details.`, advice, commandLine("describe", id, tool.Name())))
	}
	for _, word := range a.words {
		if err := a.object.Add(schema, word); err != nil {
			return nil, refuse(err.Error(), "")
		}
	}
	missing := a.object.Missing(schema)
	if len(missing) == 0 {
		return a.object.JSON(), nil
	}
	advice := ""
	for _, name := range a.object.Names() {
		declared := slices.ContainsFunc(schema.Properties(), func(p params.Property) bool { return p.Name == name })
		if near := argv.Nearest(name, missing); near != "" && !declared {
			advice = fmt.Sprintf("Did you mean %q for %q? ", near, name)
		}
	}
	return nil, refuse(tool.Name()+" needs "+strings.Join(missing, ", "), advice)
}

// readTexts reads the words of a prompt or a URI template, whose values are all text.
func (inv *invocation) readTexts(texts []string) (map[string]string, error) {
	words, err := inv.readWords(texts)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, word := range words {
		switch _, repeated := values[word.Name]; {
		case repeated:
			return nil, inv.path.usageError("%s is given twice", word.Name)
		case word.Form == params.JSON:
			return nil, inv.path.usageError("%s takes text: write it with = and not :=", word.Name)
		case !utf8.ValidString(word.Value):
			return nil, inv.path.usageError("%s is not UTF-8 text", word.Name)
		}
		values[word.Name] = word.Value
	}
	return values, nil
}
