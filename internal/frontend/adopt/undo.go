package adopt

import (
	"cmp"
	"context"
	"slices"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

// PrepareUndo works out how to put back the clients' adopted entries. Their servers stay in prime.
func PrepareUndo(agentDir string, known []clients.Client) (*Plan, error) {
	j, err := readJournal(agentDir)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Files: []*File{}}
	files, records := map[string]*File{}, map[*Entry]record{}
	// The newest comes first, since a patch may span an older one.
	for _, r := range slices.Backward(j.records) {
		i := slices.IndexFunc(known, func(c clients.Client) bool { return c.ID == r.Client })
		if i < 0 || len(r.Path) == 0 {
			continue
		}
		f := files[r.File]
		if f == nil {
			f = &File{Client: known[i].Name, Path: tilde.Shorten(r.File)}
			f.read, err = clientfile.Read(r.File)
			f.text, files[r.File] = f.read.Text, f
			f.leaveAlone(cmp.Or(err, f.read.CheckWritable()))
			plan.Files = slices.Insert(plan.Files, 0, f)
		}
		e := &Entry{Name: r.Path[len(r.Path)-1], Connection: r.Connection, Outcome: Ready}
		f.Entries, records[e] = append(f.Entries, e), r
		f.restore(e, r, "What it was before is in "+tilde.Shorten(j.path)+".")
	}
	plan.apply = func(context.Context) error {
		j, err := openJournal(agentDir)
		if err != nil {
			return err
		}
		defer j.close()
		var done []record
		for _, f := range plan.Files {
			// Another adopt may have run since the preview, and its records must stay.
			f.leaveAlone(f.read.CheckUnchanged())
			f.write()
			for _, e := range f.Entries {
				if f.Error == "" && e.Outcome != Left {
					done = append(done, records[e])
				}
			}
		}
		return j.forget(done)
	}
	return plan, nil
}

// restore puts one entry back, in memory.
func (f *File) restore(e *Entry, r record, hint string) {
	before, after := rawjson.ParseObject(r.Before), rawjson.ParseObject(r.After)
	now, err := f.entryAt(r.Path)
	switch {
	case f.Error != "":
		e.leave("its file is left alone", "")
	case err != nil:
		f.leaveAlone(err)
	case now == nil:
		e.leave("it is no longer in the file", hint)
	case sameServer(now, before):
		e.Outcome = Unchanged
	case !sameServer(now, after):
		e.leave("its command has been changed since", hint)
	default:
		text, err := clientfile.Revert(f.format(), f.text, r.Path, takeBack(now, before, after), r.Patch)
		if err != nil {
			e.leave(err.Error(), hint)
			return
		}
		f.text = text
	}
}

func sameServer(a, b rawjson.Object) bool {
	differs := func(name string) bool { return !clientfile.Equal(a.Get(name), b.Get(name)) }
	return !slices.ContainsFunc([]string{"command", "cmd", "args", "url", "uri", "serverUrl", "httpUrl"}, differs)
}

// takeBack undoes in now the change from before to after. What has been changed since stays.
func takeBack(now, before, after rawjson.Object) rawjson.Object {
	merged := slices.Clone(now)
	for _, field := range slices.Concat(now, before) {
		name := field.Name
		current, old, written := now.Get(name), before.Get(name), after.Get(name)
		switch {
		case clientfile.Equal(old, written):
		case clientfile.Equal(current, written):
			current = old
		case rawjson.IsObject(current):
			current = takeBack(rawjson.ParseObject(current), rawjson.ParseObject(old), rawjson.ParseObject(written)).Bytes()
		}
		merged = slices.DeleteFunc(merged, func(m rawjson.Member) bool { return m.Name == name })
		// Some clients add an empty env to each local server.
		isFiller := old == nil && string(current) == "{}" && slices.Contains(serverFields, name)
		if current != nil && !isFiller {
			merged = merged.With(name, current)
		}
	}
	return merged
}
