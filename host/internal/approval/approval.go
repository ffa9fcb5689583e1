// Package approval keeps the calls that wait for a person's yes, and spends each yes once.
//
// Each call has a file, named by a digest of all that the yes is for.
package approval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

const (
	// validFor is how long a yes lasts, and waitsFor how long a call waits for one.
	validFor, waitsFor = 15 * time.Minute, time.Hour
	// maxWaiting bounds what an agent in a loop can leave on disk.
	maxWaiting = 100
)

// A Request is a call that needs a person's yes.
type Request struct {
	// ID is empty while the caller itself is being asked.
	ID   string    `json:"approvalId,omitempty"`
	Time time.Time `json:"time"`
	resolve.Identity
	Connection string          `json:"connectionId"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments"`
	// Terms fingerprints the server's settings and keys, and the tool's definition.
	Terms string `json:"terms"`
}

// Digest is the same for two requests only if a yes to one is a yes to the other.
func (r Request) Digest() string {
	r.ID, r.Time = "", time.Time{}
	text, _ := plainjson.Marshal(r) // The arguments have been checked.
	return fingerprint.Of(string(text))
}

// Text shows the call whole, with nothing hidden and no control code.
func (r Request) Text() string {
	who := termtext.Reveal(cmp.Or(r.Client, "A program")) + " in " + termtext.Reveal(tilde.Shorten(r.Dir))
	if r.Profile != "" {
		who += ", with the profile " + termtext.Reveal(r.Profile) + ","
	}
	text := fmt.Sprintf("%s wants to call %s on %s with:", who, termtext.Reveal(r.Tool), termtext.Reveal(r.Connection))
	var arguments bytes.Buffer
	_ = json.Indent(&arguments, r.Arguments, "", "  ")
	for line := range strings.SplitSeq(arguments.String(), "\n") {
		text += "\n  " + termtext.Reveal(line)
	}
	return text
}

type record struct {
	Version int `json:"version"`
	Request
	ApprovedAt time.Time `json:"approvedAt,omitzero"`
}

func (r *record) expired() bool {
	if r.ApprovedAt.IsZero() {
		return time.Since(r.Time) > waitsFor
	}
	// A clock that was set back must not make a yes last longer.
	return time.Since(r.ApprovedAt).Abs() > validFor
}

// A Queue is the approvals of one agent directory.
type Queue struct{ Dir string }

// Spend uses up the yes for r, and reports whether there was one.
func (q Queue) Spend(ctx context.Context, r Request) (spent bool, err error) {
	path := q.path(r)
	if stored, err := read(path); stored == nil {
		return false, err
	}
	err = q.locked(ctx, func() error {
		stored, err := read(path)
		if stored == nil || stored.ApprovedAt.IsZero() {
			return err
		}
		spent = true
		return system.Remove(path)
	})
	return spent && err == nil, err
}

// Wait leaves r for a person to answer, and returns its id. A call that is
// already waiting keeps the id that it has.
func (q Queue) Wait(ctx context.Context, r Request) (id string, err error) {
	err = q.locked(ctx, func() error {
		stored, err := read(q.path(r))
		if stored != nil {
			id = stored.ID
		}
		if stored != nil || err != nil {
			return err
		}
		q.prune()
		id = strings.ToLower(rand.Text()[:8])
		r.ID, r.Time = id, time.Now()
		return q.write(record{Version: 1, Request: r})
	})
	return id, err
}

// Waiting returns the calls that have no answer yet, oldest first. It tells warn of each damaged file.
func (q Queue) Waiting(warn func(string)) []Request {
	waiting := []Request{}
	for _, path := range q.paths() {
		stored, err := read(path)
		if err != nil {
			warn(err.Error())
		} else if stored != nil && stored.ApprovedAt.IsZero() {
			waiting = append(waiting, stored.Request)
		}
	}
	slices.SortFunc(waiting, func(a, b Request) int { return a.Time.Compare(b.Time) })
	return waiting
}

// Answer gives a waiting call its yes, or drops it. r must be as [Queue.Waiting]
// returned it, so that the answer is to what the person saw.
func (q Queue) Answer(ctx context.Context, r Request, yes bool) error {
	return q.locked(ctx, func() error {
		stored, err := read(q.path(r))
		switch {
		case err != nil:
			return err
		case stored == nil || stored.ID != r.ID || !stored.ApprovedAt.IsZero():
			return failure.New(failure.NotFound, "the call %s is no longer waiting", r.ID)
		case !yes:
			return system.Remove(q.path(r))
		}
		stored.ApprovedAt = time.Now()
		return q.write(*stored)
	})
}

func (q Queue) path(r Request) string { return filepath.Join(q.Dir, r.Digest()+".json") }

func (q Queue) paths() (paths []string) {
	entries, _ := os.ReadDir(q.Dir) // There is none until a call has waited.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(q.Dir, entry.Name()))
		}
	}
	return paths
}

// prune deletes what has expired, and makes room for one more call to wait.
func (q Queue) prune() {
	for _, path := range q.paths() {
		if stored, err := read(path); stored == nil && err == nil {
			_ = system.Remove(path)
		}
	}
	waiting := q.Waiting(func(string) {})
	for _, r := range waiting[:max(0, len(waiting)+1-maxWaiting)] {
		_ = system.Remove(q.path(r))
	}
}

func (q Queue) locked(ctx context.Context, work func() error) error {
	if err := system.MakePrivateDir(q.Dir); err != nil {
		return err
	}
	unlock, err := dirlock.AcquireFile(ctx, filepath.Join(q.Dir, "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

func (q Queue) write(r record) error {
	data, err := plainjson.Marshal(r)
	if err != nil {
		return err
	}
	return system.Replace(q.path(r.Request), data, system.Private)
}

// read returns nil for a file that is missing or has expired.
func read(path string) (*record, error) {
	data, err := system.ReadFile(path)
	if system.IsMissing(err) {
		return nil, nil
	}
	var stored record
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	// An edited call would be shown as one thing, and approved as another.
	if err != nil || stored.Version != 1 || stored.ID == "" || stored.Digest()+".json" != filepath.Base(path) {
		return nil, failure.New(failure.InvalidSettings, "the approval file %s is damaged or cannot be read", path).
			WithRemedy(failure.EditSettings, "Delete that file, and make the call again. It has not been changed.")
	}
	if stored.expired() {
		return nil, nil
	}
	return &stored, nil
}
