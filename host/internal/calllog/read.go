package calllog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

// pollInterval is how often a follower looks for new lines.
const pollInterval = 200 * time.Millisecond

// A Query picks entries. The zero value picks all.
type Query struct {
	// Connection, if not empty, is the only id to keep.
	Connection string
	// Since, if not zero, is the earliest time to keep.
	Since time.Time
}

// Read returns the calls that match q, oldest first. It skips lines that are damaged.
func (l *Log) Read(q Query) ([]Entry, error) {
	r := l.newReader(q)
	err := r.catchUp()
	return r.take(func(*Entry) bool { return true }), err
}

// Follow gives show the calls that match q, and then each new one once it has
// ended or its process has gone. It returns when ctx ends, or show fails.
func (l *Log) Follow(ctx context.Context, q Query, show func([]Entry) error) error {
	r := l.newReader(q)
	for {
		// Asked before the read, so that a process that has just exited has had its last word.
		gone := map[int]bool{}
		for _, e := range r.entries {
			gone[e.PID] = !system.IsRunning(e.PID)
		}
		if err := r.catchUp(); err != nil {
			return err
		}
		hasEnded := func(e *Entry) bool { return e.Outcome != Unknown || e.Code != "" || gone[e.PID] }
		if err := show(r.take(hasEnded)); err != nil {
			return err
		}
		if !system.Sleep(ctx, pollInterval) {
			return nil
		}
	}
}

// A reader joins the lines of each call.
type reader struct {
	log *Log
	Query
	// offsets say how much of each file has been read, by its number.
	offsets map[int]int64
	entries []*Entry
	byID    map[string]*Entry
}

func (l *Log) newReader(q Query) *reader {
	return &reader{log: l, Query: q, offsets: map[int]int64{}, byID: map[string]*Entry{}}
}

// catchUp reads the whole lines that have been added since the last time.
func (r *reader) catchUp() error {
	offsets := map[int]int64{}
	for _, number := range r.log.numbers() {
		path, offset := r.log.path(number), r.offsets[number]
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(r.Since) {
			continue
		}
		if info.Size() < offset {
			offset = 0 // The user has emptied it.
		}
		data, err := readFrom(path, offset, info.Size())
		if err != nil && !system.IsMissing(err) {
			return err
		}
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		for line := range bytes.Lines(data) {
			r.add(line)
		}
		offsets[number] = offset + int64(len(data))
	}
	r.offsets = offsets
	return nil
}

func readFrom(path string, start, end int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, end-start)
	n, err := file.ReadAt(data, start)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func (r *reader) add(line []byte) {
	// A full disk leaves half a line, which the next one then follows.
	if start := bytes.LastIndex(line, []byte(lineStart)); start > 0 && !json.Valid(line) {
		line = line[start:]
	}
	// Most lines of a long log are of no interest, and are not parsed whole.
	id, rest, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(lineStart+`"`)), []byte(`",`))
	began, isFirst := bytes.CutPrefix(rest, []byte(`"time":"`))
	if !isFirst {
		var ending Ending
		if e := r.byID[string(id)]; e != nil && json.Unmarshal(line, &ending) == nil {
			e.Ending = ending
		}
		return
	}
	began, _, _ = bytes.Cut(began, []byte(`"`))
	var when time.Time
	if when.UnmarshalText(began) != nil || when.Before(r.Since) {
		return
	}
	e := new(Entry)
	if json.Unmarshal(line, e) == nil && (r.Connection == "" || e.Connection == r.Connection) {
		r.entries, r.byID[e.ID] = append(r.entries, e), e
	}
}

// take removes the entries that are ready, and returns them oldest first.
func (r *reader) take(ready func(*Entry) bool) []Entry {
	taken := []Entry{}
	r.entries = slices.DeleteFunc(r.entries, func(e *Entry) bool {
		if !ready(e) {
			return false
		}
		taken = append(taken, *e)
		delete(r.byID, e.ID)
		return true
	})
	slices.SortStableFunc(taken, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return taken
}
