package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// maxSize is above the limit for settings, as Claude Code keeps history in its file.
const maxSize = 64 << 20

// A rawEntry is one server as its client has it.
type rawEntry struct {
	source
	name   string
	fields gjson.Result
	// switchedOff is set if something outside the entry disables it.
	switchedOff bool
}

// read returns the file's entries, and anything that the user should know of it.
// No error quotes the file, which may hold secrets.
func (s source) read() (entries []rawEntry, note string, err error) {
	text, err := readText(s.path)
	if err != nil {
		return nil, "", err
	}
	if s.named && len(bytes.TrimSpace(text)) == 0 {
		return nil, "", errors.New("the file is empty")
	}
	parse := parseJSON
	if s.isTOML() {
		parse = parseTOML
	}
	root, err := parse(text)
	if err != nil {
		return nil, "", err
	}

	// A project's own servers come first, as they do in Claude Code.
	entries, note = s.projectEntries(root.Get("projects"))
	found := len(entries) > 0 || note != ""
	for _, key := range []string{"mcpServers", "servers", "mcp.servers", "mcp_servers"} {
		servers := root.Get(key)
		if servers.Type != gjson.Null && !servers.IsObject() {
			return nil, "", fmt.Errorf("%s must be an object with a member for each server", key)
		}
		found = found || servers.Exists()
		entries = append(entries, s.entries(servers)...)
	}
	if !found && s.named {
		return nil, "", errors.New("it has no mcpServers, servers or mcp_servers section")
	}
	for i, e := range entries {
		allowed, excluded := root.Get("mcp.allowed"), root.Get("mcp.excluded")
		entries[i].switchedOff = e.switchedOff || holds(excluded, e.name) || len(allowed.Array()) > 0 && !holds(allowed, e.name)
	}
	return entries, note, nil
}

func (s source) entries(servers gjson.Result) (entries []rawEntry) {
	byName := members(servers)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, rawEntry{source: s, name: name, fields: byName[name]})
	}
	return entries
}

// projectEntries returns the servers that Claude Code keeps for the current
// project, but only if the file was named. The note is about those left behind.
func (s source) projectEntries(projects gjson.Result) (entries []rawEntry, note string) {
	byDir := members(projects)
	maps.DeleteFunc(byDir, func(_ string, project gjson.Result) bool { return len(members(project.Get("mcpServers"))) == 0 })
	for dir, _ := os.Getwd(); s.named && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if project, ok := byDir[dir]; ok {
			s.project = dir
			entries = s.entries(project.Get("mcpServers"))
			for i, e := range entries {
				entries[i].switchedOff = holds(project.Get("disabledMcpServers"), e.name)
			}
			delete(byDir, dir)
			break
		}
	}
	if len(byDir) == 0 {
		return entries, ""
	}
	var dirs []string
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		dirs = append(dirs, tilde.Shorten(dir))
	}
	return entries, fmt.Sprintf(`It also has servers meant for one project only (%s). To take those for every project, run "prime mcp import %s" in that project.`,
		strings.Join(dirs, ", "), tilde.Shorten(s.path))
}

// members returns an object's members. Of two with one name the last counts,
// as it does for the clients, which are written in JavaScript.
func members(object gjson.Result) map[string]gjson.Result {
	byName := map[string]gjson.Result{}
	if object.IsObject() {
		for name, value := range object.ForEach {
			byName[name.Str] = value
		}
	}
	return byName
}

func holds(list gjson.Result, name string) bool {
	return slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.Str == name })
}

// readText returns a file as UTF-8 with no byte-order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case len(text) > maxSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	for line, content := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", line+1)
		}
	}
	return text, nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func parseJSON(text []byte) (gjson.Result, error) {
	root, err := jsonc.Parse("", text, true)
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return gjson.Result{}, fmt.Errorf("line %d, column %d: %s", syntax.Line, syntax.Column, syntax.Reason)
	} else if root == nil {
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
