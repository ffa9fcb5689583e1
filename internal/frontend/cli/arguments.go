package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/textfile"
)

// arguments are what the command line gave a tool, before its schema is known.
type arguments struct {
	object params.Object
	words  []params.Word
}

// readArguments reads the words and the value of --args. It finds every mistake
// that can be found without starting a server.
func readArguments(ctx context.Context, texts []string, source string) (*arguments, error) {
	reader := &argumentReader{ctx: ctx}
	words, err := reader.words(texts)
	if err != nil {
		return nil, err
	}
	object, err := reader.object(source)
	if err != nil {
		return nil, err
	}
	return &arguments{object: object, words: words}, nil
}

// readTexts reads the words of a prompt or a URI template, whose values are all text.
func readTexts(ctx context.Context, texts []string) (map[string]string, error) {
	reader := &argumentReader{ctx: ctx}
	words, err := reader.words(texts)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, word := range words {
		_, repeated := values[word.Name]
		switch {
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

// An argumentReader reads arguments from the command line, from files and from stdin.
type argumentReader struct {
	ctx       context.Context
	stdinRead bool
}

// object reads the value of --args, which may be empty.
func (r *argumentReader) object(source string) (params.Object, error) {
	if source == "" {
		return params.Object{}, nil
	}
	data := []byte(source)
	isFile := source == "-" || source[0] == '@'
	if isFile {
		var err error
		if data, err = r.file("--args", strings.TrimPrefix(source, "@")); err != nil {
			return params.Object{}, err
		}
	}
	object, err := params.ParseObject(data)
	switch {
	case err == nil:
		return object, nil
	case isFile:
		return object, usagef("--args %s %v", source, err)
	case !strings.ContainsAny(source, "{["):
		return object, usagef("--args takes a JSON object; to read a file, put @ before its path")
	default:
		return object, usagef("--args %v", err)
	}
}

// words parses key=value words, and puts the text of a file in place of its path.
func (r *argumentReader) words(texts []string) ([]params.Word, error) {
	var words []params.Word
	for i, text := range texts {
		word, ok := params.ParseWord(text)
		switch {
		case strings.HasPrefix(text, "{"):
			return nil, usagef("argument %d is not key=value; a JSON object goes after --args", i+1)
		case !ok:
			return nil, usagef("argument %d is not key=value, key:=JSON or key@=FILE", i+1)
		case word.Form == params.File:
			data, err := r.file(word.Name, word.Value)
			if err != nil {
				return nil, err
			}
			word.Value = string(data)
		}
		words = append(words, word)
	}
	return words, nil
}

func (r *argumentReader) file(purpose, path string) ([]byte, error) {
	switch {
	case path == "":
		return nil, usagef("%s: the path of a file is missing", purpose)
	case path == "-" && r.stdinRead:
		return nil, usagef("%s: stdin can be read only once", purpose)
	case path == "-":
		r.stdinRead = true
	}
	data, err := readFile(r.ctx, path)
	if err != nil && r.ctx.Err() == nil {
		return nil, usagef("%s: cannot read %s: %v", purpose, path, textfile.WithoutPath(err))
	}
	return data, err
}

// typed returns the arguments as a tool's schema wants them.
func (a *arguments) typed(server target, tool string, schema params.Schema, warn func(string)) (json.RawMessage, error) {
	refuse := func(problem, advice string) error {
		return usageError(
			fmt.Sprintf("%s: %s; nothing was sent\n  %s%s", server.id, problem, tool, schema.Signature()),
			advice+server.describeHint(tool))
	}
	for _, word := range a.words {
		if err := a.object.Add(schema, word); err != nil {
			return nil, refuse(err.Error(), wordAdvice(schema, word))
		}
	}
	advice := a.undeclaredAdvice(schema)
	if missing := a.object.Missing(schema); len(missing) > 0 {
		return nil, refuse(tool+" needs "+strings.Join(missing, ", "), advice)
	}
	if advice != "" {
		// Most servers ignore an unknown argument, and the mistake would go unseen.
		warn(advice + tool + " does not declare it, but it is sent as given.")
	}
	return a.object.JSON(), nil
}

// wordAdvice says how to send a word that did not fit, since the schema may be what is wrong.
func wordAdvice(schema params.Schema, word params.Word) string {
	name, member := termtext.ShellJoin(word.Name), schema.At(word.Name)
	_, err := member.Value(word.Value)
	switch {
	case word.Form == params.JSON || err == nil || !utf8.ValidString(word.Value):
		return ""
	case member.Allows("array"):
		return fmt.Sprintf("Repeat %s=ITEM for each item, or write %[1]s:=JSON. An item that begins with [ needs the JSON form. ", name)
	default:
		return fmt.Sprintf("%s:=JSON sends a value unchecked. ", name)
	}
}

// undeclaredAdvice is about an argument that the schema lacks and that looks like a mistake.
func (a *arguments) undeclaredAdvice(schema params.Schema) string {
	for _, word := range a.words {
		head, _, dotted := strings.Cut(word.Name, ".")
		_, hasHead := schema.Property(head)
		_, hasName := schema.Property(word.Name)
		if dotted && hasHead && !hasName && a.object.Has(word.Name) {
			return fmt.Sprintf("%s is not an object, so %q is not a member of it; write %s:=JSON. ", head, word.Name, termtext.ShellJoin(head))
		}
	}
	if name, near := a.object.Misspelt(schema); near != "" {
		return fmt.Sprintf("Did you mean %q for %q? ", near, name)
	}
	return ""
}
