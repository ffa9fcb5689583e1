package adopt

import (
	"cmp"
	"context"
	"fmt"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/frontend/clients"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

// PrepareSetup works out how to give a client an entry for prime under that name. An
// earlier entry for prime keeps the client's own rules. Any other is left as it is.
func PrepareSetup(client clients.Client, name string, entry rawjson.Object) (*Plan, error) {
	if len(client.Files) == 0 {
		return nil, fmt.Errorf("there is no home directory in which to find the file of %s", client.Name)
	}
	e := &Entry{Name: name, Outcome: Ready, at: []string{client.Section, name}}
	f := &File{Client: client.Name, Path: tilde.Shorten(client.Files[0]), Entries: []*Entry{e}}
	var err error
	if f.read, err = clientfile.Read(client.Files[0]); system.IsMissing(err) {
		err = nil
	}
	f.text = f.read.Text
	f.leaveAlone(cmp.Or(err, f.add(e, entry)))
	if e.Outcome == Ready {
		f.leaveAlone(f.read.CheckWritable())
	}
	return &Plan{Files: []*File{f}, apply: func(context.Context) error {
		f.write()
		return nil
	}}, nil
}

func (f *File) add(e *Entry, entry rawjson.Object) error {
	// OpenCode 2 keeps its servers one level down.
	if nested, _ := f.entryAt([]string{"mcp", "servers"}); nested != nil && f.Client == clients.OpenCode {
		e.at = []string{"mcp", "servers", e.Name}
	}
	old, err := f.entryAt(e.at)
	if err != nil {
		return err
	}
	entry = redirect(old, entry)
	switch {
	case clientfile.Equal(old.Bytes(), entry.Bytes()):
		e.Outcome = Unchanged
	case old != nil && !importer.IsPrime(f.Client, old.Bytes()):
		e.leave("another server has that name there", `Rename it, or move it into prime with "`+program.Command("adopt")+`".`)
	default:
		f.text, err = clientfile.Put(f.format(), f.text, e.at, entry)
	}
	return err
}
