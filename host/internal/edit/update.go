package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/primeagent"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/program"
)

// Update saves what change makes of an entry. change runs under the file's lock,
// and is given a copy of its own.
func (e Editor) Update(ctx context.Context, id string, change func(*resolve.Entry) error) (notes []string, err error) {
	t, err := e.Find(id)
	if err != nil {
		return nil, err
	}
	holdings, err := e.holdings()
	if err != nil {
		return nil, err
	}
	held, err := holdings.of(id)
	if err != nil {
		return nil, err
	}
	var movedTo string
	err = e.Store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		raw := doc.Get(resolve.ServersKey, id)
		if raw == nil && !t.FromCatalog && t.ServiceID == id {
			return failure.New(failure.NotFound, "%s has just been removed", id)
		}
		saved, err := resolve.ParseEntry(json.RawMessage(cmp.Or(string(raw), "{}")))
		if err != nil {
			return failure.New(failure.InvalidSettings, "%v", err).In(id, failure.StepSettings).
				WithRemedy(failure.EditSettings, "Fix the entry in %s.", e.Store.Settings.Path)
		}
		before := primeagent.Meant(id, saved)
		after := before.Clone()
		if err := change(&after); err != nil {
			return err
		}
		followType(&after, &before)
		notes = e.settle(&after, &before)
		if after.URL != before.URL {
			after.URL = held.spell(after.URL)
		}
		if movedTo, err = e.checkUpdate(t, &after, &before); err != nil {
			return badInput(id, err)
		}
		said := slices.Concat(secretNotes(&before), primeagent.Differences(e.View, id, &saved))
		for _, note := range slices.Concat(secretNotes(&after), e.differences(id, after)) {
			if !slices.Contains(said, note) {
				notes = append(notes, note)
			}
		}
		notes = append(notes, liftedNotes(&before, &after)...)
		return writeChanges(doc, id, saved, after)
	})
	if err != nil || movedTo == "" {
		return notes, err
	}
	kept, err := e.leaveEndpoint(ctx, id, movedTo, held)
	return append(notes, kept...), err
}

// liftedNotes say which restrictions went when a new list replaced the old.
func liftedNotes(before, after *resolve.Entry) (notes []string) {
	note := func(format string, old, now []string) {
		gone := slices.DeleteFunc(slices.Clone(old), func(tool string) bool { return slices.Contains(now, tool) })
		if len(gone) > 0 {
			notes = append(notes, fmt.Sprintf(format, strings.Join(gone, ", ")))
		}
	}
	note("These are no longer in disabledTools, so they may be allowed again: %s.", before.DisabledTools, after.DisabledTools)
	note("These are no longer in askTools, so they may run unasked: %s.", before.AskTools, after.AskTools)
	return notes
}

// followType changes the type of a server whose command has given way to a url, or the reverse.
func followType(after, before *resolve.Entry) {
	switch {
	case after.Type != before.Type:
	case after.Type == resolve.StdioPlugin && after.Command == "" && after.URL != "":
		after.Type = "http"
	case (after.Type == "http" || after.Type == resolve.SSEPlugin) && after.URL == "" && after.Command != "":
		after.Type = resolve.StdioPlugin
	}
}

// checkUpdate returns the entry's endpoint if that has changed, and else "".
func (e Editor) checkUpdate(t *resolve.Target, after, before *resolve.Entry) (movedTo string, err error) {
	if t.FromCatalog || t.ServiceID != t.ID {
		return "", checkNarrowing(t, after, before)
	}
	if !after.IsServer() {
		return "", failure.New(failure.Usage, "a server needs a url or a command")
	}
	if after.URL != "" && after.Command != "" {
		return "", failure.New(failure.Usage, "a server has a url or a command, not both").
			WithRemedy(failure.Replace, `Unset the fields that no longer apply, or replace the entry with "%s".`, program.Command("add", t.ID, "--force"))
	}
	wiring, err := e.Check(after)
	if err = cmp.Or(err, checkChange(after, before)); err != nil || wiring.Endpoint == t.Endpoint {
		return "", err
	}
	return wiring.Endpoint, nil
}

// checkNarrowing refuses a field that would have no effect in the entry of an account.
func checkNarrowing(t *resolve.Target, after, before *resolve.Entry) error {
	had := gjson.ParseBytes(resolve.Marshal(before))
	for name, value := range gjson.ParseBytes(resolve.Marshal(after)).ForEach {
		if slices.Contains(resolve.NarrowingFields, name.Str) || had.Get(name.Str).Raw == value.Raw {
			continue
		}
		refusal := failure.New(failure.Usage, "%s cannot be set for an account, which has no entry of its own", name.Str)
		if !t.FromCatalog {
			return refusal.WithHint(`Run "%s" to change it for all accounts.`, program.Command("set", t.ServiceID))
		}
		return refusal.WithRemedy(failure.Setup, `Run "%s" with that setting, to make a server of your own from the service.`, program.Command("add", "NAME", "--service", t.ServiceID))
	}
	return nil
}

func writeChanges(doc *jsonfile.Document, id string, before, after resolve.Entry) error {
	old, _ := plainjson.Marshal(before) // It was read from JSON.
	now, err := plainjson.Marshal(primeagent.Written(id, after))
	if err == nil {
		// A field that changes is written whole, under its own name.
		for _, member := range doc.Keys(resolve.ServersKey, id) {
			field := resolve.FieldNamed(member)
			if resolve.IsSynonym(member) && gjson.GetBytes(old, field).Raw != gjson.GetBytes(now, field).Raw {
				doc.Delete(resolve.ServersKey, id, member)
			}
		}
		err = writeMembers(doc, []string{resolve.ServersKey, id}, gjson.ParseBytes(old), gjson.ParseBytes(now))
	}
	deleteIfEmpty(doc, id)
	return err
}

// writeMembers rewrites only the members that differ, so the others keep their comments.
func writeMembers(doc *jsonfile.Document, path []string, before, after gjson.Result) error {
	old, kept := before.Map(), after.Map()
	pathOf := func(name string) []string {
		if len(path) == entryDepth {
			return fieldPath(doc, path[entryDepth-1], name)
		}
		return append(slices.Clip(path), name)
	}
	for name := range old {
		if !kept[name].Exists() {
			doc.Delete(pathOf(name)...)
		}
	}
	for name, value := range after.ForEach {
		var err error
		switch member := pathOf(name.Str); {
		case old[name.Str].Raw == value.Raw:
		case old[name.Str].IsObject() && value.IsObject():
			err = writeMembers(doc, member, old[name.Str], value)
		default:
			err = doc.Set(json.RawMessage(value.Raw), member...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entryDepth is the length of an entry's path.
const entryDepth = 2

// fieldPath returns the path of an entry's field as the file spells it. Fields
// are read in any case, and the last one counts.
func fieldPath(doc *jsonfile.Document, id, field string) []string {
	for _, written := range slices.Backward(doc.Keys(resolve.ServersKey, id)) {
		if strings.EqualFold(written, field) {
			return []string{resolve.ServersKey, id, written}
		}
	}
	return []string{resolve.ServersKey, id, field}
}

func deleteIfEmpty(doc *jsonfile.Document, id string) {
	if string(doc.Get(resolve.ServersKey, id)) == "{}" {
		doc.Delete(resolve.ServersKey, id)
	}
}

// SetEnabled switches a connection on or off. It works on a bad entry too.
func (e Editor) SetEnabled(ctx context.Context, id string, enabled bool) error {
	if _, err := e.Find(id); err != nil {
		return err
	}
	if !enabled {
		defer e.Close(id)
	}
	return e.Store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		path := fieldPath(doc, id, "enabled")
		if !enabled {
			return store.Set(doc, false, path...)
		}
		if string(doc.Get(path...)) == "false" {
			doc.Delete(path...)
		}
		doc.Delete(fieldPath(doc, id, "disabled")...)
		if saved, err := resolve.ParseEntry(doc.Get(resolve.ServersKey, id)); err == nil {
			return writeChanges(doc, id, saved, primeagent.Meant(id, saved))
		}
		deleteIfEmpty(doc, id)
		return nil
	})
}
