package testserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// A Journal is the path of a file to which servers append what they see.
type Journal string

// The events in a journal. Besides these, every JSON-RPC method received is an
// event, whose detail is the tool or prompt it names; and so is every HTTP
// method, whose detail is the path and query.
const (
	Started      = "started"       // a stdio process began
	ChildStarted = "child-started" // the stubborn child is ignoring signals
	Write        = "write"         // the write tool ran
	Waiting      = "waiting"       // a call began to block
	Cancelled    = "cancelled"     // the client gave up on a blocked call
	LateReply    = "late-reply"    // a cancelled call is being answered
	Listening    = "listening"     // a channel for change notices opened
	Resumed      = "resumed"       // a GET carried Last-Event-ID
	EOF          = "eof"           // stdin ended
	Terminated   = "terminated"    // SIGTERM arrived
	CleanExit    = "clean-exit"    // the process ended by its own choice
)

// An Entry is one line of a journal.
type Entry struct {
	Event  string
	Detail string `json:",omitempty"`
	PID    int
}

// Entries returns the entries for the given events, or all if none is given,
// oldest first. It panics on a journal that cannot be read, since a count of
// zero would let a test pass by mistake.
func (j Journal) Entries(events ...string) []Entry {
	if j == "" {
		panic("testserver: the script names no journal")
	}
	data, err := os.ReadFile(string(j))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		panic(err)
	}
	var entries []Entry
	for line := range bytes.Lines(data) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			panic(fmt.Sprintf("testserver: %s: %v", j, err))
		}
		if len(events) == 0 || slices.Contains(events, entry.Event) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Count returns how often an event has happened.
func (j Journal) Count(event string) int { return len(j.Entries(event)) }

func (j Journal) record(event, detail string) {
	if j == "" {
		return
	}
	file, err := os.OpenFile(string(j), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return // the test is over, and its directory gone
	}
	defer file.Close()
	fmt.Fprintln(file, encode(Entry{Event: event, Detail: detail, PID: os.Getpid()}))
}
