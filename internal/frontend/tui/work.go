package tui

import (
	"context"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	listingTools = "Connecting and listing its tools"
	tryAgain     = "Try again"
)

func (s *screen) login(title string, c host.Connection, newAccount bool) {
	doing := listingTools
	if c.CanLogin {
		doing = "Starting the sign-in"
	}
	s.start(title, doing, func(ctx context.Context, t *task) outcome {
		result, err := s.host.Login(ctx, c.ID, t.loginOptions(newAccount))
		if err != nil {
			return outcome{err: err, next: action{tryAgain, func() { s.login(title, c, newAccount) }}}
		}
		return s.checked(result.Connection, result.Unverified)
	})
}

func (s *screen) verify(c host.Connection) {
	s.start("Check "+c.Label, listingTools, func(ctx context.Context, _ *task) outcome {
		row, err := s.host.Verify(ctx, c.ID)
		if row.ID == "" {
			row = c
		}
		return s.checked(row, err)
	})
}

// checked is the outcome of a verification.
func (s *screen) checked(c host.Connection, err error) outcome {
	switch {
	case err == nil && c.ToolCount != nil:
		return outcome{success: c.Label + " is connected, with " + termtext.Count(*c.ToolCount, "tool") + "."}
	case err == nil:
		return outcome{success: c.Label + " answered."}
	case wantsLogin(c):
		return outcome{err: err, next: action{"Sign in", func() { s.login("Connect "+c.Label, c, false) }}}
	}
	return outcome{err: err, next: action{tryAgain, func() { s.verify(c) }}}
}

func wantsLogin(c host.Connection) bool {
	return c.CanLogin && c.SetupHint == "" && (c.Status == host.StatusNotConnected || c.Status == host.StatusError)
}

// listTools opens the listing above the pages that it was asked from.
func (s *screen) listTools(c host.Connection, from []page) {
	s.start(c.Label, listingTools, func(ctx context.Context, _ *task) outcome {
		defer s.host.Reload(c.ID) // The screen makes no calls, so nothing need stay running.
		tools, err := s.host.Tools(ctx, c.ID)
		if err != nil {
			return outcome{err: err, next: action{tryAgain, func() { s.listTools(c, from) }}}
		}
		return outcome{next: action{do: func() {
			s.pages = from
			s.show(c.Label+" · "+termtext.Count(len(tools), "tool"), func(out *sheet) { out.tools(tools) })
		}}}
	})
}

func (s *screen) setEnabled(c host.Connection, enabled bool) {
	success := "Disabled " + c.Label + "."
	if enabled {
		success = "Enabled " + c.Label + "."
	}
	s.edit(success, c.ID, func(ctx context.Context, id string) error { return s.host.SetEnabled(ctx, id, enabled) })
}

// edit changes the user's files, for which it may have to wait on a lock.
func (s *screen) edit(success, id string, change func(ctx context.Context, id string) error) {
	s.start(id, "Saving", func(ctx context.Context, _ *task) outcome {
		if err := change(ctx, id); err != nil {
			return outcome{err: err, next: action{tryAgain, func() { s.edit(success, id, change) }}}
		}
		return outcome{success: success}
	})
}
