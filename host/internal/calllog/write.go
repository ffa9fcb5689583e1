// Package calllog records every tool call, and reads the record back.
//
// The log is a series of numbered files of JSON lines. A call writes one line as it
// begins and another as it ends, so one whose process was killed still shows. Each
// line is one append, and no file is ever renamed, so writers need no lock.
package calllog

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	// Eight files stay under 32 MiB, even if many writers add a line to one that has just filled.
	keptFiles, fileBytes = 8, 4<<20 - 128<<10

	fileFormat = "calls-%06d.jsonl"
	lineStart  = `{"callId":`
)

// An Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OK        Outcome = "ok"
	ToolError Outcome = "tool_error"
	// Refused means that prime did not send the call.
	Refused Outcome = "refused"
	// Failed means that the server could not be reached, or rejected the call.
	Failed Outcome = "failed"
	// Unknown means that the tool may have run, or is still running.
	Unknown Outcome = "unknown"
)

// An Entry is one call. It never holds a result.
type Entry struct {
	ID         string    `json:"callId"`
	Time       time.Time `json:"time"`
	Client     string    `json:"client"`
	Profile    string    `json:"profile"`
	Dir        string    `json:"dir"`
	Connection string    `json:"connectionId"`
	// Project is the one that the connection belongs to, if any.
	Project       string   `json:"project,omitempty"`
	Tool          string   `json:"tool"`
	ArgumentNames []string `json:"argumentNames"`
	PID           int      `json:"pid"`
	Ending
}

// An Ending is the part of an [Entry] that is not known when the call begins.
type Ending struct {
	// Arguments are kept only with logArguments, redacted and cut short.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Approved is set if a person said yes to the call.
	Approved bool    `json:"approved,omitempty"`
	Outcome  Outcome `json:"outcome"`
	// Code is that of the error, if there was one.
	Code       failure.Code `json:"code,omitempty"`
	DurationMs int64        `json:"durationMs"`
}

// A Log is the call log of one agent directory. Its methods may be called concurrently.
type Log struct {
	Dir string

	mu   sync.Mutex
	file *os.File
	info fs.FileInfo
}

// Begin records a call, whose outcome is unknown until [Log.Update] says otherwise.
func (l *Log) Begin(e *Entry) error {
	e.ID, e.PID, e.Outcome = strconv.FormatUint(rand.Uint64(), 36), os.Getpid(), Unknown
	return l.append(e)
}

// Update records the ending of a call that has begun.
func (l *Log) Update(e *Entry) error {
	return l.append(struct {
		ID string `json:"callId"`
		*Ending
	}{e.ID, &e.Ending})
}

func (l *Log) append(record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.hasRoom() {
		if err := l.openLatest(); err != nil {
			return err
		}
	}
	return system.Append(l.file, append(line, '\n'))
}

// hasRoom looks at the file by its name, since other processes fill it, and the user may delete it.
func (l *Log) hasRoom() bool {
	if l.file == nil {
		return false
	}
	now, err := os.Stat(l.file.Name())
	return err == nil && os.SameFile(now, l.info) && now.Size() < fileBytes
}

// openLatest opens the last file, or the next if that is of no use, and deletes the oldest.
func (l *Log) openLatest() error {
	l.closeFile()
	if err := system.MakePrivateDir(l.Dir); err != nil {
		return err
	}
	numbers := l.numbers()
	latest := slices.Max(append(numbers, 1))
	if info, err := os.Lstat(l.path(latest)); err == nil && (info.Size() >= fileBytes || !info.Mode().IsRegular()) {
		latest++
	}
	for _, number := range numbers {
		if number <= latest-keptFiles {
			_ = os.Remove(l.path(number)) // Another writer may have been quicker.
		}
	}
	file, err := system.OpenLog(l.path(latest))
	if err != nil {
		return err
	}
	l.file = file
	l.info, err = file.Stat()
	return err
}

// Close lets go of the file. A later call opens it again.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeFile()
}

func (l *Log) closeFile() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

func (l *Log) path(number int) string { return filepath.Join(l.Dir, fmt.Sprintf(fileFormat, number)) }

// numbers returns those of the log's files, in order.
func (l *Log) numbers() (numbers []int) {
	entries, _ := os.ReadDir(l.Dir) // There is none before the first call.
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), "calls-%d.jsonl", &number); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
