package host

import (
	"path/filepath"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// InProject returns a host that adds servers and secrets to the caller's project,
// or to its directory if it has none. That host sees only what belongs there.
func (h *Host) InProject() (*Host, error) {
	view := h.view()
	dir := view.Place()
	if dir == "" || view.IsHome(dir) {
		return nil, failure.Worded(failure.New(failure.Usage, "there is no project here: the home directory is never one").
			WithHint("Change to the project's directory, or leave out --scope."))
	}
	return h.ForProject(dir), nil
}

// ForProject is [Host.InProject] for the project in dir, which may have moved or gone.
func (h *Host) ForProject(dir string) *Host {
	view, other := h.view(), *h
	other.project, _ = tilde.Expand(view.Abs(dir))
	other.project = filepath.Clean(other.project)
	// A project that was moved may have left a link behind, which leads to another.
	if !slices.ContainsFunc(view.Projects(), func(p *resolve.View) bool { return p.Owner == other.project }) {
		other.project = resolve.RealPath(other.project)
	}
	return &other
}

// AllConnections returns the user's connections and then those of each project,
// whatever the caller's project and profile. Each row says why the caller cannot
// see it, if that is so.
func (h *Host) AllConnections() ([]Connection, error) {
	view := h.view().User()
	var all []Connection
	for _, home := range append([]*resolve.View{view}, view.Projects()...) {
		rows, err := connectionRows(home.Quiet())
		if err != nil {
			return nil, failure.Worded(err)
		}
		for _, row := range rows {
			row.Hidden, row.Orphaned = view.WhyHidden(home, row.ID), home.IsOrphaned()
			all = append(all, row)
		}
	}
	return all, nil
}

// HiddenConnections returns the rows of [Host.AllConnections] that the caller cannot see.
func (h *Host) HiddenConnections() ([]Connection, error) {
	if view := h.view(); view.ProfileName() == "" && len(view.Projects()) == 0 {
		return nil, nil
	}
	all, err := h.AllConnections()
	return slices.DeleteFunc(all, func(c Connection) bool { return c.Hidden == "" }), err
}

// InUserScope returns a host that stores secrets for the user, whatever the caller's project.
func (h *Host) InUserScope() *Host {
	other := *h
	other.project, other.userScope = "", true
	return &other
}
