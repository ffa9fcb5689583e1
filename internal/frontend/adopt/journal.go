package adopt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
)

// A record is what it takes to put one entry back. It may hold the entry's keys.
type record struct {
	Client string `json:"client"`
	File   string `json:"file"`
	// Path leads to the entry in the file.
	Path       []string `json:"path"`
	Connection string   `json:"connectionId"`
	// Before and After are the entry as JSON, and Patch is the change in the file's own bytes.
	Before json.RawMessage  `json:"before"`
	After  json.RawMessage  `json:"after"`
	Patch  clientfile.Patch `json:"patch"`
}

func (r record) sameEntry(other record) bool {
	return r.File == other.File && slices.Equal(r.Path, other.Path)
}

// program returns the path of prime that the entry was given.
func (r record) program() string {
	return gjson.GetBytes(r.After, "[command,cmd]|@flatten|0").Str
}

// A journal is the records of all adopted entries, oldest first, in a private file.
type journal struct {
	path    string
	records []record
	lock    *system.Lock
}

func readJournal(agentDir string) (*journal, error) {
	j := &journal{path: journalPath(agentDir)}
	data, err := os.ReadFile(j.path)
	if system.IsMissing(err) {
		return j, nil
	}
	if err == nil && json.Unmarshal(data, &j.records) != nil {
		err = fmt.Errorf("%s is damaged, and may hold the only copy of some entries; mend it or move it away", j.path)
	}
	return j, err
}

func journalPath(agentDir string) string { return filepath.Join(agentDir, "mcp-host", "adopted.json") }

// openJournal reads the journal for writing. Call close.
func openJournal(agentDir string) (*journal, error) {
	path := journalPath(agentDir)
	if err := system.MakePrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	lock, err := system.TryLock(path + ".lock")
	if errors.Is(err, system.ErrLocked) {
		return nil, errors.New("another adopt is under way; wait for it to end")
	}
	if err != nil {
		return nil, err
	}
	j, err := readJournal(agentDir)
	if err != nil {
		lock.Release()
		return nil, err
	}
	j.lock = lock
	return j, nil
}

func (j *journal) close() { j.lock.Release() }

// keep saves records in the place of any earlier ones of their entries.
func (j *journal) keep(records []record) error {
	return j.save(append(j.without(records), records...))
}

func (j *journal) forget(records []record) error { return j.save(j.without(records)) }

func (j *journal) without(records []record) []record {
	return slices.DeleteFunc(j.records, func(r record) bool { return slices.ContainsFunc(records, r.sameEntry) })
}

// save returns only once the records are on disk.
func (j *journal) save(records []record) error {
	j.records = records
	defer system.Settle(j.path)
	if len(records) == 0 {
		return os.RemoveAll(j.path)
	}
	draft, err := system.NewDraft(j.path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	encoder := json.NewEncoder(draft)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := cmp.Or(encoder.Encode(records), draft.Finish()); err != nil {
		return err
	}
	return draft.Commit(j.path)
}
