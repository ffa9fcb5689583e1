package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
	"github.com/prime-mcp/prime/internal/frontend/clients"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

// checksAtOnce bounds the servers that start together.
const checksAtOnce = 4

// An adoption moves the servers of some clients into prime.
type adoption struct {
	Plan
	imported *importer.Plan
	agentDir string
	// program is the full path of prime.
	program string
}

// Prepare works out how to import the clients' servers with their keys, and to point
// each entry that then works at program. It starts nothing.
func Prepare(ctx context.Context, h *host.Host, known []clients.Client, program string) (*Plan, error) {
	imported, err := importer.FindAll(known).Plan(ctx, h, importer.Options{StoreSecrets: true, Adopting: true})
	if err != nil {
		return nil, err
	}
	journal, err := readJournal(h.AgentDir())
	if err != nil {
		return nil, err
	}
	a := &adoption{imported: imported, agentDir: h.AgentDir(), program: program}
	a.Plan = Plan{Files: []*File{}, apply: a.run}
	for _, source := range imported.Files {
		f := &File{Client: source.Client, Path: source.Path, Error: source.Error, Note: source.Note, Entries: []*Entry{}}
		for _, e := range source.Entries {
			f.read, _ = e.Origin()
			f.Entries = append(f.Entries, newEntry(e))
		}
		if f.read != nil {
			f.text = f.read.Text
			f.findBroken(h, journal.records)
			a.leaveShared(f)
		}
		if len(f.entries(Ready)) > 0 {
			// Import reads more than a client does, such as a fenced block of Markdown.
			_, err := f.entryAt(nil)
			f.leaveAlone(cmp.Or(err, f.read.CheckWritable()))
		}
		a.Files = append(a.Files, f)
	}
	return &a.Plan, nil
}

// findBroken points out each entry that was adopted earlier, and can no longer start.
func (f *File) findBroken(h *host.Host, records []record) {
	for _, e := range f.entries(Unchanged) {
		i := slices.IndexFunc(records, record{File: f.read.Path, Path: e.at}.sameEntry)
		if i < 0 {
			continue
		}
		r, owner := records[i], h.InUserScope()
		if now, err := f.entryAt(e.at); err != nil || !sameServer(now, rawjson.ParseObject(r.After)) {
			continue
		}
		if e.Project != "" {
			owner = h.ForProject(e.Project)
		}
		servers, err := owner.Servers()
		_, isSaved := servers[r.Connection]
		hint := fmt.Sprintf(`Run "%s" to get the old entry back, and then adopt again.`, program.Command("adopt", "--undo", r.Client))
		if _, missing := os.Stat(r.program()); system.IsMissing(missing) {
			e.leave("it starts "+r.program()+", which is gone", hint)
		} else if err == nil && !isSaved {
			e.leave("prime no longer has its server, "+r.Connection, hint)
		}
	}
}

// leaveShared keeps two clients that link to one file from both editing it.
func (a *adoption) leaveShared(f *File) {
	info, _ := os.Stat(f.read.Path) // A file that is gone is the same as no other.
	for _, earlier := range a.Files {
		if len(earlier.entries(Ready)) == 0 {
			continue
		}
		if other, err := os.Stat(earlier.read.Path); err == nil && os.SameFile(info, other) {
			for _, e := range f.entries(Ready) {
				e.leave("this is the same file as "+earlier.Path, "")
			}
		}
	}
}

func newEntry(source *importer.Entry) *Entry {
	e := &Entry{Name: cmp.Or(source.OriginalName, source.Name), Project: source.Project, Outcome: Ready}
	_, e.at = source.Origin()
	var reason string
	switch e.host, reason = source.Host(); {
	case source.IsPrime():
		e.Outcome = Unchanged
	case e.host == nil:
		e.leave(reason, source.Hint)
	default:
		e.Connection, e.Endpoint, e.Notes = source.Name, source.Endpoint, notesOn(source)
	}
	return e
}

func notesOn(source *importer.Entry) (notes []string) {
	var moved []string
	for _, v := range source.Variables {
		if v.Stored && !slices.Contains(moved, v.From) {
			moved = append(moved, v.From)
		}
	}
	if len(moved) > 0 {
		notes = append(notes, "This moves to prime's secret store: "+strings.Join(moved, ", ")+".")
	}
	if s := source.Server; s != nil && (len(s.AskTools) > 0 || s.AskWrites) {
		notes = append(notes, fmt.Sprintf(`The client asks before some tools, so prime asks too. To be asked once, run "%s".`,
			program.Command("set", source.Name, "--unset", "askTools", "--unset", "askWrites")))
	}
	return notes
}

func (a *adoption) run(ctx context.Context) error {
	journal, err := openJournal(a.agentDir)
	if err != nil {
		return err
	}
	defer journal.close()
	if err := a.imported.Save(ctx); err != nil {
		return err
	}
	for i, source := range a.imported.Files {
		for j, e := range source.Entries {
			if h, reason := e.Host(); h == nil && a.Files[i].Entries[j].Outcome == Ready {
				a.Files[i].Entries[j].leave(reason, e.Hint)
			}
		}
	}
	if err := a.verify(ctx); err != nil {
		return err
	}
	for _, f := range a.Files {
		records := a.edit(f)
		if len(records) == 0 {
			continue
		}
		if err := journal.keep(records); err != nil {
			return err
		}
		f.write()
	}
	return nil
}

// verify leaves each entry whose server does not work through prime.
func (a *adoption) verify(ctx context.Context) error {
	users := map[[2]string][]*Entry{}
	for _, e := range a.Entries(Ready) {
		key := [2]string{e.Project, e.Connection}
		users[key] = append(users[key], e)
	}
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for _, entries := range users {
		checks.Go(func() error {
			_, err := entries[0].host.Verify(ctx, entries[0].Connection)
			if err == nil || ctx.Err() != nil {
				return ctx.Err()
			}
			reason, hint := err.Error(), ""
			if failure, ok := errors.AsType[*host.Error](err); ok {
				reason, hint = failure.Message, failure.Hint
			}
			for _, e := range entries {
				e.leave(reason, strings.TrimSpace(hint+` Once it works, run "`+program.Command("adopt")+`" again.`))
			}
			return nil
		})
	}
	return checks.Wait()
}

// edit points the file's entries that are ready at prime, in memory.
func (a *adoption) edit(f *File) (records []record) {
	client, _ := clients.Find(f.Client)
	// The last goes first, since in YAML it may refer to a part of an earlier one.
	for _, e := range slices.Backward(f.entries(Ready)) {
		before, err := f.entryAt(e.at)
		if err != nil {
			f.leaveAlone(err)
			return nil
		}
		launch := clients.NewLaunch([]string{a.program, "mcp", "serve", e.Connection, "--bare"}, a.agentDir)
		launch.Forward = client.MustName(variablesFromClient(e))
		after := redirect(before, client.StdioEntry(launch))
		text, err := clientfile.Put(f.format(), f.text, e.at, after)
		if err != nil {
			e.leave(err.Error(), "")
			continue
		}
		records = append(records, record{
			Client: client.ID, File: f.read.Path, Path: e.at, Connection: e.Connection,
			Before: before.Bytes(), After: after.Bytes(), Patch: clientfile.Diff(f.text, text),
		})
		f.text = text
	}
	return records
}

// variablesFromClient returns the variables that the server took from its client's environment.
func variablesFromClient(e *Entry) (names []string) {
	variables, _ := e.host.Variables(e.Connection) // It has just been verified.
	for _, v := range variables {
		if v.InEnvironment || !v.Stored {
			names = append(names, v.Name)
		}
	}
	return names
}

// serverFields say, in some client's words, how to reach a server and sign in to it.
var serverFields = strings.Fields(`type transport transportType
	command cmd args env envs environment env_vars envFile cwd working_directory workingDirectory
	url uri serverUrl httpUrl headers http_headers env_http_headers bearer_token bearer_token_env_var
	oauth auth scopes oauth_resource authProviderType`)

// redirect returns entry with another server. It keeps the client's own rules for
// the server, such as its approvals, filters and timeouts.
func redirect(entry, server rawjson.Object) rawjson.Object {
	kept := entry.Edit(func(name string, value gjson.Result) string {
		startsInProject := name == "cwd" && value.Str == "${workspaceFolder}"
		if slices.Contains(serverFields, name) && !startsInProject {
			return ""
		}
		return value.Raw
	})
	for _, field := range kept {
		server = server.With(field.Name, field.Value)
	}
	return server
}
