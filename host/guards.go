package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/gate"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/internal/base/program"
)

// Approvals returns the calls that wait for a person's yes, oldest first.
func (h *Host) Approvals() []Approval { return h.gate.Approvals.Waiting(h.warnings.add) }

// Approve lets a waiting call through once, if its caller makes it again within
// 15 minutes. Call it only when a person has seen the call's Text and said yes.
func (h *Host) Approve(ctx context.Context, waiting Approval) error {
	return failure.Worded(h.gate.Approvals.Answer(h.noticing(ctx), waiting, true))
}

// Deny drops a waiting call.
func (h *Host) Deny(ctx context.Context, waiting Approval) error {
	return failure.Worded(h.gate.Approvals.Answer(h.noticing(ctx), waiting, false))
}

// IsReadOnly reports whether a connection's tool counts as read-only: the user
// vouches for it, or its server says so and has never said otherwise.
func (h *Host) IsReadOnly(id string, tool Tool) bool {
	t, err := h.view().Resolve(id)
	return err == nil && t.Policy.IsReadOnly(tool.Name(), json.RawMessage(tool))
}

// A Review is how a connection's tools and instructions, as it last listed them,
// differ from those that were accepted or first seen.
type Review struct {
	Connection string   `json:"connectionId"`
	Changes    []Change `json:"changes"`

	file  *review.File
	offer review.Offer
}

// Waits reports whether anything is held back until the review is accepted.
func (r *Review) Waits() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Held != "" })
}

// Reviews returns a review of each connection whose stored listing has changed. It reads only files.
func (h *Host) Reviews() ([]*Review, error) {
	sources, err := h.searcher().Stored()
	reviews := []*Review{}
	for _, source := range sources {
		if source.Listing == nil {
			continue
		}
		if r, err := reviewOf(source.Target, source.Listing); err != nil {
			h.warnings.add(err.Error())
		} else if len(r.Changes) > 0 {
			reviews = append(reviews, r)
		}
	}
	return reviews, failure.Worded(err)
}

// Review returns the review of one connection's stored listing, which
// [Host.Tools] brings up to date. It reads only files.
func (h *Host) Review(id string) (*Review, error) {
	t, err := h.view().Usable(id)
	if err != nil {
		return nil, failure.Worded(err)
	}
	stored := h.listings.Load(t)
	if stored == nil {
		return nil, failure.Worded(failure.New(failure.NotFound, "%s has no stored listing to review", id).
			WithHint(`Run "%s" to list it.`, program.Command("tools", id)))
	}
	r, err := reviewOf(t, stored)
	return r, failure.Worded(err)
}

func reviewOf(t *resolve.Target, listing *listings.Listing) (*Review, error) {
	r := &Review{Connection: t.ID, file: t.Policy.Reviewed, offer: listing.Offer()}
	changes, err := t.Policy.Changes(r.offer)
	r.Changes = append([]Change{}, changes...)
	return r, err
}

// AcceptReview accepts what a review showed, and nothing that has changed since.
// Call it only when a person asks.
func (h *Host) AcceptReview(ctx context.Context, r *Review) error {
	return failure.Worded(r.file.Accept(h.noticing(ctx), r.offer))
}

// Log returns the calls of every caller that match query, oldest first.
func (h *Host) Log(query LogQuery) ([]LogEntry, error) {
	entries, err := h.gate.Log.Read(query)
	return entries, failure.Worded(err)
}

// FollowLog gives show the calls that match query, and then several times a
// second those that have ended since. It returns when ctx ends, or show fails.
func (h *Host) FollowLog(ctx context.Context, query LogQuery, show func([]LogEntry) error) error {
	return failure.Worded(h.gate.Log.Follow(ctx, query, show))
}

// LogUnsent logs a call that a front end gave up, for cause, before it came to [Host.Call].
func (h *Host) LogUnsent(id, tool string, arguments json.RawMessage, cause error) {
	call := &gate.Call{Gate: h.gate, Connection: id, Tool: tool, Arguments: arguments}
	call.Abandon(h.view(), cause)
}
