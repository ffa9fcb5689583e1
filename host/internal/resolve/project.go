package resolve

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/store"
)

// A project's servers live in a small agent directory of their own, inside the
// user's. So their keys, logins, records and listings are their own by the same
// rules as any other, Prime Agent sees none of them, and no repository can add one.

// ProjectKey is the member of a project's settings that names its directory.
const ProjectKey = "project"

// forProject returns the resolver of a project's servers. It touches nothing.
func (r *Resolver) forProject(dir string) *Resolver {
	if known, ok := r.projects.Load(dir); ok {
		return known.(*Resolver)
	}
	project := New(r.Store.Project(dir), r.Plugins)
	project.Owner = dir
	known, _ := r.projects.LoadOrStore(dir, project)
	return known.(*Resolver)
}

// User returns the view of the user's own agent directory, for the same caller.
func (v *View) User() *View { return cmp.Or(v.parent, v) }

// Of returns the view of the servers of the project in dir, which is a real path.
func (v *View) Of(dir string) *View {
	user := v.User()
	project := user.forProject(dir).View(user.Caller, nil)
	project.parent, project.Batch, project.began = user, user.Batch, user.began
	return project
}

// Project returns the nearest directory, at or above the caller's, that is a
// repository or has project servers. It is empty if there is none. The home
// directory is never one.
func (v *View) Project() string { return v.User().project() }

// Place returns the caller's project, or else its directory.
func (v *View) Place() string {
	if project := v.Project(); project != "" {
		return project
	}
	return RealPath(v.WorkingDir())
}

// IsHome reports whether dir, a real path, is the caller's home directory.
func (v *View) IsHome(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == RealPath(cmp.Or(v.Getenv("HOME"), home))
}

func (v *View) findProject() string {
	anyHaveServers := exists(v.Store.ProjectsDir())
	for dir := range Upwards(RealPath(v.WorkingDir())) {
		isProject := exists(filepath.Join(dir, ".git")) || (anyHaveServers && v.hasServers(dir))
		if isProject && !v.IsHome(dir) {
			return dir
		}
	}
	return ""
}

// hasServers also holds if a project's settings cannot be read. The user's server
// of the same name must not take the place of one of its own.
func (v *View) hasServers(dir string) bool {
	if !exists(v.Store.Project(dir).Dir) {
		return false
	}
	doc, err := v.Of(dir).Settings()
	return err != nil || len(doc.Keys(ServersKey)) > 0
}

// ProjectView returns the view of the caller's project, or nil if that has no servers.
func (v *View) ProjectView() *View { return v.User().projectView() }

func (v *View) findProjectView() *View {
	// Most users have no project servers, and are spared the search for the project.
	if !exists(v.Store.ProjectsDir()) || v.Project() == "" || !exists(v.Store.Project(v.Project()).Dir) {
		return nil
	}
	return v.Of(v.Project())
}

// Projects returns a view of each project that has had servers, in the order of their directories.
func (v *View) Projects() (projects []*View) {
	user := v.User()
	entries, _ := os.ReadDir(user.Store.ProjectsDir())
	for _, entry := range entries {
		doc, err := store.Open(filepath.Join(user.Store.ProjectsDir(), entry.Name())).Settings.Read()
		if err != nil {
			v.Warn(err.Error())
		} else if dir := gjson.ParseBytes(doc.Get(ProjectKey)).Str; dir != "" {
			projects = append(projects, user.Of(dir))
		}
	}
	slices.SortFunc(projects, func(a, b *View) int { return cmp.Compare(a.Owner, b.Owner) })
	return projects
}

// IsOrphaned reports whether the view is of a project that has moved or gone.
func (v *View) IsOrphaned() bool {
	return v.Owner != "" && (!exists(v.Owner) || RealPath(v.Owner) != v.Owner)
}

// HomeOf returns the view whose files hold a connection: the caller's project's
// if it has one of that id, and otherwise v.
func (v *View) HomeOf(id string) *View {
	if _, oneOff := v.OneOff[id]; oneOff || v.Owner != "" || v.unscoped {
		return v
	}
	if project := v.ProjectView(); project != nil && project.holds(id) {
		return project
	}
	return v
}

// holds reports whether a project has a server or a further account of that id,
// or cannot tell.
func (v *View) holds(id string) bool {
	doc, err := v.Settings()
	if err != nil || doc.Get(ServersKey, id) != nil {
		return true
	}
	record, _ := v.Files.Record(id)
	return record != nil && doc.Get(ServersKey, record.ServiceID) != nil
}

// Key tells the connection of that id from those of other projects.
func (v *View) Key(id string) string { return v.HomeOf(id).OwnKey(id) }

// OwnKey is [View.Key] for a connection in the view's own files.
func (v *View) OwnKey(id string) string {
	if v.Owner == "" || id == "" {
		return id
	}
	return id + "\x00" + v.Owner
}

// Key tells the target from the connections of the same id in other projects.
func (t *Target) Key() string { return t.View.OwnKey(t.ID) }

// RealPath resolves the links in path, so that a directory has one name. A path
// that is gone stays as it is.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}

// Upwards yields an absolute dir and then each directory above it.
func Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for filepath.IsAbs(dir) && yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
