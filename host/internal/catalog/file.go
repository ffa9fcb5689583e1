package catalog

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A file is one of the user's catalog files as it was read.
type file struct {
	path string
	doc  *jsonfile.Document
	err  error
}

// readers keeps a *jsonfile.File for each path, so that unchanged bytes give
// the same Document and are not parsed again.
var readers sync.Map

func readFile(path string) file {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return file{path: path, err: fmt.Errorf("%s does not exist", path)}
	}
	reader, _ := readers.LoadOrStore(path, &jsonfile.File{Path: path, Lenient: true})
	doc, err := reader.(*jsonfile.File).Read()
	return file{path, doc, err}
}

func (f file) equal(other file) bool {
	return f.path == other.path && f.doc == other.doc && fmt.Sprint(f.err) == fmt.Sprint(other.err)
}

// entries returns all of the file's services, or none and the first fault.
func (f file) entries() ([]*Entry, error) {
	if f.err != nil {
		return nil, fmt.Errorf("catalog file skipped: %w", f.err)
	}
	entries, err := parseFile(node{Result: gjson.ParseBytes(f.doc.Get())})
	if err != nil {
		return nil, fmt.Errorf("catalog file skipped: %s: %s%w", f.path, f.position(err), err)
	}
	return entries, nil
}

// position returns "line L, column C: " for a fault, or "".
func (f file) position(err error) string {
	at, ok := errors.AsType[*fault](err)
	if !ok {
		return ""
	}
	line, column := f.doc.Position(at.pointer)
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("line %d, column %d: ", line, column)
}

func parseFile(root node) ([]*Entry, error) {
	agentList, nativeList := root.child("entries"), root.child("services")
	switch {
	case !root.Exists():
		return nil, errors.New("the file is empty")
	case agentList.Exists() && nativeList.Exists():
		return nil, root.fault(`has both "services" and Prime Agent's "entries"`)
	case agentList.Exists() && (len(root.Raw) > maxAgentBytes || len(agentList.items()) > maxAgentEntries):
		return nil, root.fault("exceeds the %d KiB or %d entries that Prime Agent's format allows", maxAgentBytes>>10, maxAgentEntries)
	case agentList.Exists():
		return parseList(root, agentList, fromAgentEntry)
	case nativeList.Exists() || root.child("version").Exists():
		return parseList(root, nativeList, nativeEntry)
	}
	return parseEntries([]node{root}, nativeEntry)
}

func parseList(root, list node, parse func(node) (*Entry, error)) ([]*Entry, error) {
	if version := root.child("version"); version.Num != 1 {
		return nil, version.fault("must be the number 1")
	}
	if !list.IsArray() {
		return nil, list.fault("must be a list")
	}
	return parseEntries(list.items(), parse)
}

func parseEntries(nodes []node, parse func(node) (*Entry, error)) ([]*Entry, error) {
	var entries []*Entry
	seen := map[string]bool{}
	for _, n := range nodes {
		e, err := parse(n)
		if err != nil {
			return nil, err
		}
		if seen[e.ID] {
			return nil, n.fault("repeats the id %q", e.ID)
		}
		seen[e.ID], e.Local = true, true
		e.cleanText()
		entries = append(entries, e)
	}
	return entries, nil
}

// cleanText makes what is shown of a user's entry safe for a terminal.
func (e *Entry) cleanText() {
	texts := []*string{&e.Label, &e.Description, &e.Category, &e.Publisher, &e.DocsURL, &e.Conflict, &e.Note, &e.Transport.Source}
	if e.Auth != nil {
		texts = append(texts, &e.Auth.Source)
	}
	if e.Setup != nil {
		texts = append(texts, &e.Setup.Reason)
		for i := range e.Setup.Fields {
			texts = append(texts, &e.Setup.Fields[i].Label, &e.Setup.Fields[i].Example)
		}
	}
	for _, text := range texts {
		*text = termtext.Line(*text)
	}
}

func shadowed(path, id, first string) error {
	return fmt.Errorf("catalog entry skipped: %s: %q is already defined in %s", path, id, first)
}
