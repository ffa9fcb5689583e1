package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

// useScope makes the command's host the one that --scope names.
func (inv *invocation) useScope() (err error) {
	inv.host, err = addform.InScope(inv.host, inv.flags.String("scope"))
	return err
}

// useProfile applies --profile. It goes in the environment, where every host and
// session that the command reaches looks for it.
func (inv *invocation) useProfile() error {
	if inv.flags.IsSet("profile") {
		if inv.flags.String("profile") == "" {
			return usagef("--profile needs a name")
		}
		if err := os.Setenv(host.ProfileVariable, inv.flags.String("profile")); err != nil {
			return err
		}
	}
	if os.Getenv(host.ProfileVariable) == "" || slices.ContainsFunc(inv.path, func(c *command) bool { return c.anyProfile }) {
		return nil
	}
	return inv.host.CheckProfile()
}

// describeScope says which project and profile apply, and what they hide. It is
// empty if they make no difference.
func describeScope(h *host.Host, visible []host.Connection) (lines []string) {
	who := h.Identity()
	hidden, _ := h.HiddenConnections() // Doctor reports another project's damaged files.
	var replaced, leftOut []string
	for _, c := range hidden {
		switch {
		case c.Orphaned:
			lines = append(lines, fmt.Sprintf(`%s has moved or gone. Run "%s" to remove its %s.`,
				tilde.Shorten(c.Project), program.Command("remove", c.ID, "--project", c.Project), c.ID))
		case c.Project != "" && c.Project != who.Project:
		case slices.ContainsFunc(visible, func(v host.Connection) bool { return v.ID == c.ID }):
			replaced = append(replaced, c.ID)
		default:
			leftOut = append(leftOut, c.ID)
		}
	}
	hiding := func(ids []string) string {
		if len(ids) == 0 {
			return ""
		}
		return ", which hides your " + strings.Join(slices.Compact(ids), ", ")
	}
	if slices.ContainsFunc(visible, func(c host.Connection) bool { return c.Project != "" }) {
		lines = append(lines, "Project: "+tilde.Shorten(who.Project)+hiding(replaced)+".")
	}
	if who.Profile != "" {
		lines = append(lines, "Profile: "+who.Profile+hiding(leftOut)+".")
	}
	for i, line := range lines {
		lines[i] = termtext.Line(line)
	}
	return lines
}

// hostToRemove returns the host that knows the connection which remove is to delete.
func hostToRemove(inv *invocation, id string) *host.Host {
	if inv.flags.IsSet("project") {
		return inv.host.ForProject(inv.flags.String("project"))
	}
	hidden, _ := inv.host.HiddenConnections()
	namesakes := slices.DeleteFunc(hidden, func(c host.Connection) bool { return c.ID != id })
	// Nobody can go to a project that is gone, so its server may be named from anywhere.
	if _, err := inv.host.Connection(id); err != nil && len(namesakes) == 1 && namesakes[0].Orphaned {
		return inv.host.ForProject(namesakes[0].Project)
	}
	return inv.host
}

// describeProject names the project of a connection, if it has one.
func describeProject(h *host.Host, c host.Connection) string {
	if c.Project == "" {
		return ""
	}
	hidden, _ := h.HiddenConnections()
	if slices.ContainsFunc(hidden, func(other host.Connection) bool { return other.ID == c.ID && other.Project == "" }) {
		return tilde.Shorten(c.Project) + ", where it hides your own " + c.ID
	}
	return tilde.Shorten(c.Project)
}

// describeProfileOf gives the caller's profile and its rules, if it has one.
func describeProfileOf(h *host.Host) string {
	name := h.Identity().Profile
	profiles, _ := h.Profiles() // The connection could not have been found without them.
	if i := slices.IndexFunc(profiles, func(p host.Profile) bool { return p.Name == name }); i >= 0 {
		return name + ": " + profileRules(profiles[i])
	}
	return ""
}
