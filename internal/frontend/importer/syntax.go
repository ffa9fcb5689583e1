package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/base/textfile"
)

// maxSize is above the limit for settings, as Claude Code keeps history in its file.
const maxSize = 64 << 20

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.WithoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), maxSize+1))
	return text, textfile.WithoutPath(err)
}

func checkText(text []byte) error {
	if len(text) > maxSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	for line, content := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			return fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", line+1)
		}
	}
	return nil
}

// withoutMarkup empties the lines that fence a block of code in Markdown, and
// those with only the dots that stand for the reader's other settings.
func withoutMarkup(text []byte) []byte {
	lines := bytes.Split(text, []byte("\n"))
	for i, line := range lines {
		content := string(bytes.Trim(line, " \t\r,"))
		if strings.HasPrefix(content, "```") || content == "..." || content == "…" {
			lines[i] = nil
		}
	}
	return bytes.Join(lines, []byte("\n"))
}

// firstLine returns the first line that is neither blank nor a comment.
func firstLine(text []byte) []byte {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("//")) {
			return line
		}
	}
	return nil
}

func hasCodexTable(text []byte) bool {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[mcp_servers")) {
			return true
		}
	}
	return false
}

// parseJSON also reads members that were copied without the braces around them.
func parseJSON(text []byte) (gjson.Result, error) {
	addedLines := 0
	if bytes.HasPrefix(firstLine(text), []byte(`"`)) {
		text, addedLines = fmt.Appendf(nil, "{\n%s\n}", text), 1
	}
	root, err := jsonc.Parse("", text, true)
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return gjson.Result{}, fmt.Errorf("line %d, column %d: %s", syntax.Line-addedLines, syntax.Column, syntax.Reason)
	}
	if root == nil {
		return gjson.Result{}, err
	}
	root.Minimize()
	return gjson.ParseBytes(root.Pack()), nil
}

// parseTOML returns the servers of a Codex file, as JSON.
func parseTOML(text []byte) (gjson.Result, error) {
	var file struct {
		Servers any `toml:"mcp_servers" json:"mcp_servers,omitempty"`
	}
	if err := toml.Unmarshal(text, &file); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := syntax.Position()
			return gjson.Result{}, fmt.Errorf("line %d, column %d: not valid TOML%s", line, column, invisibleAt(text, line, column))
		}
		return gjson.Result{}, errors.New("not valid TOML")
	}
	asJSON, err := json.Marshal(file)
	if err != nil {
		return gjson.Result{}, errors.New("mcp_servers holds inf or nan, which no setting can be")
	}
	return gjson.ParseBytes(asJSON), nil
}

// invisibleAt names the character at a position if an editor would not show it.
func invisibleAt(text []byte, line, column int) string {
	lines := bytes.SplitAfter(text, []byte("\n"))
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return ""
	}
	rest := lines[line-1][column-1:]
	if r, _ := utf8.DecodeRune(rest); !strconv.IsPrint(r) && r != '\t' && r != '\n' && !bytes.HasPrefix(rest, []byte("\r\n")) {
		return fmt.Sprintf(", because of the invisible character %U", r)
	}
	return ""
}
