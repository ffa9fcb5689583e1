package importer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
)

func readText(path string) ([]byte, error) {
	file, err := clientfile.Read(path)
	return file.Text, err
}

func checkText(text []byte) error {
	if len(text) > clientfile.MaxSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", clientfile.MaxSize>>20)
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

// isYAML recognises pasted text by the section that it begins with.
func isYAML(text []byte) bool {
	return slices.Contains([]string{"extensions:", "mcpServers:", "mcp_servers:"}, string(firstLine(text)))
}

// parseJSON also reads members that were copied without the braces around them.
func parseJSON(text []byte) (gjson.Result, error) {
	addedLines := 0
	if bytes.HasPrefix(firstLine(text), []byte(`"`)) {
		text, addedLines = fmt.Appendf(nil, "{\n%s\n}", text), 1
	}
	root, err := clientfile.JSON.Parse(text)
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return gjson.Result{}, fmt.Errorf("line %d, column %d: %s", syntax.Line-addedLines, syntax.Column, syntax.Reason)
	}
	return root, err
}
