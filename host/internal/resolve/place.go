package resolve

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/fingerprint"
)

// Here stands, in roots and in a sandbox, for the caller's project or else its directory.
const Here = "."

// IsLocal reports whether the server is a program that the host runs.
func (t *Target) IsLocal() bool { return t.Plan.URL() == "" }

// FollowsProject reports whether the server has a copy for each project, and one
// for all callers that are in none.
func (t *Target) FollowsProject() bool {
	return t.IsLocal() && t.Entry.KeepAlive && t.Plan.Cwd() == ""
}

// cwdIsInProject reports whether cwd begins with ".", which is the caller's project, as in roots.
func (t *Target) cwdIsInProject() bool {
	return t.Plan.Cwd() == Here || strings.HasPrefix(t.Plan.Cwd(), "./")
}

// StartDir is where the connection's plugins start, and so a local server with no cwd.
func (t *Target) StartDir() string {
	if (t.FollowsProject() || t.cwdIsInProject()) && t.View.Project() != "" {
		return t.View.Project()
	}
	return t.View.WorkingDir()
}

// OwnDir returns the directory that this caller's copy of the server belongs to.
// It is empty if one copy serves callers in any.
func (t *Target) OwnDir() string {
	switch {
	case t.FollowsProject():
		return t.View.Project()
	case t.IsLocal() && !filepath.IsAbs(t.Plan.Cwd()):
		return t.StartDir()
	}
	return ""
}

// RootDirs returns the roots as this caller's copy is offered them.
func (t *Target) RootDirs() []string {
	roots := slices.Clone(t.Roots)
	for i, root := range roots {
		if root == Here {
			roots[i] = t.View.Place()
		}
	}
	return slices.DeleteFunc(roots, func(root string) bool { return root == "" }) // The caller's directory is gone.
}

// CommandsKey fingerprints the environment in which t's stored commands run, but
// for what a shell changes by itself. It is empty if there are none.
func (t *Target) CommandsKey() string {
	if !t.RunsCommands() {
		return ""
	}
	environ := slices.DeleteFunc(slices.Clone(t.View.Environ()), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_"}, name)
	})
	slices.Sort(environ)
	return fingerprint.Of(environ...)
}

// CallerKey fingerprints all that comes from the caller, and may give its copy
// other tools than another caller's. It is empty if that is nothing.
func (t *Target) CallerKey() string {
	parts := []string{RealPath(t.OwnDir()), t.CommandsKey(), t.View.Declares}
	if slices.Contains(t.Roots, Here) {
		parts = append(parts, t.View.Place())
	}
	if t.Grants != nil {
		parts = append(parts, string(Marshal(t.Grants)))
	}
	if strings.Join(parts, "") == "" {
		return t.EnvironmentKey() // Stored listings have had this name since 0.2.0.
	}
	return fingerprint.Of(append(parts, t.EnvironmentKey())...)
}

// Sharing connects a caller's host with the session that runs its shared servers.
// The zero value is for a caller that has none.
type Sharing struct {
	// StateDir is where a session notes the servers that hold state, so that
	// whoever calls one after the session has ended can be told.
	StateDir string
	// IsSession is set in the session's own host.
	IsSession bool
	// Recheck has the session verify a connection if it has that open, and returns
	// the number of its tools. A second copy might fail on the first one's lock.
	Recheck func(ctx context.Context, id string) (tools int, checked bool, err error)
	// List has the session store a connection's listing, if it serves that connection.
	List func(ctx context.Context, id string) error
}
