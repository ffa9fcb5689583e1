package host

import (
	"context"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
)

// Profiles returns the user's profiles, by name.
func (h *Host) Profiles() ([]Profile, error) {
	shared, err := h.view().Profiles()
	profiles := make([]Profile, len(shared))
	for i, p := range shared {
		for _, list := range []*[]string{&p.Only, &p.Except, &p.Dirs, &p.DisabledTools} {
			*list = slices.Clone(*list)
		}
		profiles[i] = p
	}
	return profiles, failure.Worded(err)
}

// UpdateProfile saves what change makes of a profile, which is zero if it is new.
func (h *Host) UpdateProfile(ctx context.Context, name string, change func(*Profile)) error {
	return failure.Worded(h.editor().UpdateProfile(h.noticing(ctx), name, change))
}

// RemoveProfile deletes a profile. A caller that still names it is offered nothing.
func (h *Host) RemoveProfile(ctx context.Context, name string) error {
	return failure.Worded(h.editor().RemoveProfile(h.noticing(ctx), name))
}
