package importer

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// A Scope says whose the imported servers become. If it is empty, a project's
// file gives that project's servers, and any other gives the user's.
type Scope string

// The scopes that a user can ask for.
const (
	UserScope    Scope = "user"
	ProjectScope Scope = "project"
)

// A part is the entries of a plan that go into one set of settings: the user's, or a project's.
type part struct {
	Plan
	host *host.Host
	// project is empty for the user's own.
	project string
	// addOptions are how the host is to take the entries.
	addOptions host.AddOptions
	binder     *binder
}

// divide sorts the entries by where they go. The user's own come first.
func (p *Plan) divide(h *host.Host, scope Scope) error {
	byProject := map[string]*part{}
	for _, file := range p.Files {
		for _, e := range file.Entries {
			project := e.draft.project
			if scope == UserScope || isHome(project) {
				project = ""
			}
			if scope == ProjectScope && project == "" {
				inProject, err := h.InProject()
				if err != nil {
					return err
				}
				identity := inProject.Identity()
				project = cmp.Or(identity.Project, identity.Dir)
			}
			if byProject[project] == nil {
				byProject[project] = newPart(h, project, e.draft.source)
			}
			e.Project, e.host = project, byProject[project].host
			byProject[project].Files[0].Entries = append(byProject[project].Files[0].Entries, e)
		}
	}
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		p.parts = append(p.parts, byProject[project])
	}
	return nil
}

func newPart(h *host.Host, project string, from source) *part {
	p := &part{Plan: Plan{Files: []*File{{}}}, host: h.InUserScope(), project: project}
	p.addOptions.KeepRelative = from.userLevel
	caller := h.Caller()
	switch {
	case project != "":
		if from.project != "" {
			caller.Dir = project
		}
		p.host = h.For(caller).ForProject(project)
	case from.userLevel || from.project != "":
		// Where the import is run must not matter, and at home no project's server hides a user's.
		caller.Dir, _ = os.UserHomeDir()
		p.host = p.host.For(caller)
	}
	return p
}

func isHome(dir string) bool {
	home, _ := os.UserHomeDir()
	homeInfo, homeErr := os.Stat(home)
	info, err := os.Stat(dir)
	return homeErr == nil && err == nil && os.SameFile(homeInfo, info)
}

// namesInUse returns the names that would hide one of the part's servers from its
// client, or that one of them would hide from another client.
func (p *part) namesInUse(earlier []*part) (map[string]int, error) {
	all, err := p.host.AllConnections()
	taken := map[string]int{}
	for _, c := range all {
		if c.Project == "" || p.project == "" || c.Project == p.host.Identity().Project {
			taken[c.ID] = 1
		}
	}
	if len(earlier) > 0 && earlier[0].project == "" {
		for _, e := range earlier[0].Entries(New) {
			taken[e.Name] = 1
		}
	}
	return taken, err
}

// findSaved returns the name under which an earlier import saved e's server, or "".
func (p *part) findSaved(ctx context.Context, e *Entry, saved map[string]host.Server) string {
	base := mend(e.Name)
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		if !strings.HasPrefix(name, base[:min(len(base), maxName/2)]) {
			continue
		}
		candidate := host.NamedServer{Name: name, Server: e.draft.withVariables(p.variablesOf(ctx, name, e.draft))}
		opts := p.addOptions
		opts.DryRun, opts.Force = true, true
		results, err := p.host.AddServers(ctx, []host.NamedServer{candidate}, &opts)
		if err == nil && results[0].Err == nil && standsFor(saved[name], results[0].Server) {
			return name
		}
	}
	return ""
}

// variablesOf returns the variable that a saved server would have in each of d's
// slots if it were the same. A secret must be the one that is stored, if any is.
func (p *part) variablesOf(ctx context.Context, server string, d *draft) (names []string) {
	variables, _ := p.host.Variables(server) // A broken entry stands for no other.
	for _, s := range d.slots {
		name := cmp.Or(s.variable, "MCP_NO_SUCH_VARIABLE")
		for _, v := range variables {
			if !strings.HasPrefix(v.Name, secret.VariableFor(server, s.suffix())) || slices.Contains(names, v.Name) {
				continue
			}
			if s.literal != "" && (v.Stored || v.InEnvironment) {
				if value, err := p.host.Variable(ctx, v.Name); err != nil || value != s.literal {
					continue
				}
			}
			name = v.Name
			break
		}
		names = append(names, name)
	}
	return names
}

// standsFor reports whether a client that has wanted can be given saved in its place.
// The user may have tuned or guarded saved since.
func standsFor(saved, wanted host.Server) bool {
	asksAsMuch := (saved.AskWrites || !wanted.AskWrites) && !slices.ContainsFunc(wanted.AskTools, func(tool string) bool { return !covers(saved.AskTools, tool) })
	essence := func(s host.Server) string {
		s.Type = s.TransportPlugin()
		s.StartupTimeoutMs, s.CallTimeoutMs, s.KeepAlive, s.ProtocolVersion = 0, 0, false, ""
		s.AskTools, s.AskWrites, s.ReadOnlyTools, s.Pinned, s.LogArguments = nil, false, nil, false, false
		text, _ := plainjson.Marshal(s)
		return string(text)
	}
	return asksAsMuch && essence(saved) == essence(wanted)
}
