// Package review remembers the tools and instructions that a person has accepted,
// or that prime first saw, and tells how a server has departed from them.
package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"sync/atomic"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
)

// An Offer is what a server puts before a model.
type Offer struct {
	Instructions string `json:"instructions"`
	// Tools are the definitions, by name.
	Tools map[string]json.RawMessage `json:"tools"`
}

// A Baseline is what has been accepted of one server. It does not change.
type Baseline struct {
	Version int `json:"version"`
	// Writers are the tools that have been seen without readOnlyHint since the last review.
	Writers map[string]bool `json:"writers"`
	Offer
}

// A File holds one connection's baseline. It can be as large as a listing, and
// no person edits it, so it is no [jsonfile.File]. Its methods may be called concurrently.
type File struct {
	Path string
	last atomic.Pointer[reading]
}

type reading struct {
	stamp    system.Stamp
	baseline *Baseline
}

// Read returns the baseline, or nil if the server has never been listed.
func (f *File) Read() (*Baseline, error) {
	file, err := system.OpenWithoutWaiting(f.Path)
	if system.IsMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, f.damaged(err)
	}
	defer file.Close()
	stamp := system.SettledStamp(file)
	if last := f.last.Load(); last != nil && stamp != (system.Stamp{}) && stamp == last.stamp {
		return last.baseline, nil
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, f.damaged(err)
	}
	baseline, err := parse(data)
	if err != nil {
		return nil, f.damaged(err)
	}
	f.last.Store(&reading{stamp, baseline})
	return baseline, nil
}

func parse(data []byte) (*Baseline, error) {
	if err := rawjson.Validate(data); err != nil {
		return nil, err
	}
	file := rawjson.View(data)
	writers, tools := file.Get("writers"), file.Get("tools")
	if file.Get("version").Raw != "1" || !writers.IsObject() || !tools.IsObject() {
		return nil, errors.New("it is not in format 1")
	}
	b := &Baseline{1, map[string]bool{}, Offer{file.Get("instructions").Str, map[string]json.RawMessage{}}}
	for name := range writers.ForEach {
		b.Writers[name.Str] = true
	}
	for name, definition := range tools.ForEach {
		b.Tools[name.Str] = rawjson.Bytes(definition)
	}
	return b, nil
}

func (f *File) damaged(cause error) error {
	return failure.New(failure.InvalidSettings, "cannot read the reviewed tools in %s: %v", f.Path, cause).
		WithRemedy(failure.EditSettings, "Restore that file, or delete it to trust the server's tools as they are now. It has not been changed.")
}

// Remember takes in a live listing. The first is accepted, but for its hidden
// text. Of a later one it keeps only which tools may write.
func (f *File) Remember(ctx context.Context, offer Offer) error {
	if old, err := f.Read(); err != nil || remembered(old, offer) == old {
		return err
	}
	return f.update(ctx, func(old *Baseline) *Baseline { return remembered(old, offer) })
}

// remembered returns old itself if offer adds nothing to it.
func remembered(old *Baseline, offer Offer) *Baseline {
	if old == nil {
		first := baselineOf(offer)
		maps.DeleteFunc(first.Tools, func(_ string, definition json.RawMessage) bool { return HidesText(definition) })
		if HidesText(plainjson.Quote(first.Instructions)) {
			first.Instructions = ""
		}
		return first
	}
	next := old
	for name, definition := range offer.Tools {
		if old.Writers[name] || ClaimsReadOnly(definition) {
			continue
		}
		if next == old {
			next = &Baseline{1, maps.Clone(old.Writers), old.Offer}
		}
		next.Writers[name] = true
	}
	return next
}

// Accept makes offer the baseline. A tool that it lacks keeps its standing, or a
// server could shed that by withdrawing the tool for a while.
func (f *File) Accept(ctx context.Context, offer Offer) error {
	return f.update(ctx, func(old *Baseline) *Baseline {
		next := baselineOf(offer)
		for name := range cmp.Or(old, &Baseline{}).Writers {
			if offer.Tools[name] == nil {
				next.Writers[name] = true
			}
		}
		return next
	})
}

func baselineOf(offer Offer) *Baseline {
	b := &Baseline{1, map[string]bool{}, Offer{offer.Instructions, map[string]json.RawMessage{}}}
	for name, definition := range offer.Tools {
		b.Tools[name] = definition
		if !ClaimsReadOnly(definition) {
			b.Writers[name] = true
		}
	}
	return b
}

func (f *File) update(ctx context.Context, change func(old *Baseline) *Baseline) error {
	if err := system.MakePrivateDir(filepath.Dir(f.Path)); err != nil {
		return err
	}
	unlock, err := dirlock.AcquireFile(ctx, f.Path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	old, err := f.Read()
	if err != nil {
		return err
	}
	data, err := plainjson.Marshal(change(old))
	if err != nil {
		return err
	}
	draft, err := system.NewDraft(f.Path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Finish()); err != nil {
		return err
	}
	return draft.Commit(f.Path)
}
