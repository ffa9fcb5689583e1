package doctor

import (
	"fmt"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	projectStep = "project"
	profileStep = "profile"
)

// checkScope says which project and profile apply, and what they hide. It has no
// check for a user who has neither.
func (d *doctor) checkScope() (checks []Check) {
	v := d.view
	project := v.ProjectView()
	var own []string
	if project != nil {
		var err error
		if own, err = project.IDs(); err != nil {
			return []Check{failed(projectStep, err, "Fix that file, or move it away.")}
		}
	}
	users, _ := v.IDs() // The check of the files has reported any fault.
	if len(own) > 0 {
		replaced := slices.DeleteFunc(slices.Clone(users), func(id string) bool { return v.HomeOf(id).Owner == "" })
		checks = append(checks, passed(projectStep, project.Owner+hiding(replaced)))
	}
	for _, other := range v.Projects() {
		if ids, _ := other.IDs(); other.IsOrphaned() && len(ids) > 0 {
			checks = append(checks, Check{
				Step:    projectStep,
				Verdict: Warning,
				Detail:  fmt.Sprintf("%s has moved or gone, so nobody sees its %s", other.Owner, failure.List(ids)),
				Fix:     fmt.Sprintf(`Move it back, or run "%s --project %s".`, program.Command("remove", ids[0]), shellPath(other.Owner)),
			})
		}
	}
	profile, err := v.ActiveProfile()
	if err != nil {
		return append(checks, failed(profileStep, err, "Fix that file, or move it away."))
	}
	profiles, _ := v.Profiles() // The active one was found among them.
	for _, p := range profiles {
		for _, dir := range p.MissingDirs() {
			checks = append(checks, Check{
				Step:    profileStep,
				Verdict: Warning,
				Detail:  fmt.Sprintf("%s has moved or gone, so the profile %s guards nothing there", dir, p.Name),
				Fix:     fmt.Sprintf(`Run "%s" with its directories as they are now.`, program.Command("profile", "set", p.Name, "--dir", "DIR")),
			})
		}
	}
	if profile.Name != "" {
		all := slices.Compact(slices.Sorted(slices.Values(append(users, own...))))
		checks = append(checks, passed(profileStep, profile.Name+hiding(slices.DeleteFunc(all, profile.Shows))))
	}
	return checks
}

func hiding(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return ", which hides your " + failure.List(ids)
}

// describeChanges notes how a server that has just been listed differs from what
// was accepted. Only a change that is held back is worth a warning.
func (d *doctor) describeChanges(t *resolve.Target) string {
	if _, err := t.Policy.Baseline(); err != nil {
		d.warn(t.ID + ": " + err.Error())
		return ""
	}
	listing := new(listings.Cache).Load(t)
	if listing == nil {
		return ""
	}
	changes, _ := t.Policy.Changes(listing.Offer()) // Only the baseline can fail.
	if len(changes) == 0 {
		return ""
	}
	if slices.ContainsFunc(changes, func(c review.Change) bool { return c.Held != "" }) {
		d.warn(fmt.Sprintf(`%s: some changes are held until they are reviewed. Run "%s".`, t.ID, program.Command("review", t.ID)))
	}
	return fmt.Sprintf(`; "%s" shows %s`, program.Command("review", t.ID), termtext.Count(len(changes), "change"))
}
