package edit

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/primeagent"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// UpdateProfile saves what change makes of a profile, which is zero if it is new.
func (e Editor) UpdateProfile(ctx context.Context, name string, change func(*resolve.Profile)) error {
	if err := checkSpelling(name); err != nil {
		return err
	}
	return e.updateProfiles(ctx, func(doc *jsonfile.Document, all []resolve.Profile) error {
		var p resolve.Profile
		if i := slices.IndexFunc(all, func(p resolve.Profile) bool { return p.Name == name }); i >= 0 {
			p = all[i]
		}
		change(&p)
		for i, dir := range p.Dirs {
			p.Dirs[i] = e.Abs(dir)
			expanded, _ := tilde.Expand(p.Dirs[i]) // With no home directory, Validate refuses it.
			for _, other := range all {
				if other.Name != name && other.Covers(resolve.RealPath(filepath.Clean(expanded))) {
					return failure.New(failure.Usage, "the profile %s already applies in %s", other.Name, p.Dirs[i]).
						WithHint("A directory has one profile. Change that one's directories first.")
				}
			}
		}
		if err := p.Validate(); err != nil {
			return failure.New(failure.Usage, "%v", err)
		}
		if len(p.Dirs) > 0 && primeagent.UsesOwnClient(e.User()) {
			e.Warn(`Prime Agent's own client knows no profiles. Run "python -m prime_bridge install", so that its kernel obeys them.`)
		}
		p.Name = "" // It is the member's name.
		return store.Set(doc, p, resolve.ProfilesKey, name)
	})
}

// RemoveProfile deletes a profile.
func (e Editor) RemoveProfile(ctx context.Context, name string) error {
	return e.updateProfiles(ctx, func(doc *jsonfile.Document, _ []resolve.Profile) error {
		if doc.Get(resolve.ProfilesKey, name) == nil {
			return failure.New(failure.NotFound, "there is no profile %q", name).
				WithHint(`Run "%s" to see yours.`, program.Command("profile", "list")).Suggest(name, doc.Keys(resolve.ProfilesKey))
		}
		doc.Delete(resolve.ProfilesKey, name)
		return nil
	})
}

// updateProfiles leaves a damaged file as it is.
func (e Editor) updateProfiles(ctx context.Context, edit func(*jsonfile.Document, []resolve.Profile) error) error {
	if _, err := e.Profiles(); err != nil {
		return err
	}
	return e.User().Store.Profiles.Update(ctx, func(doc *jsonfile.Document) error {
		all, err := resolve.ParseProfiles(doc)
		if err != nil {
			return err
		}
		return edit(doc, all)
	})
}
