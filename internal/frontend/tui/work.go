package tui

import (
	"context"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

const listingTools = "Connecting and listing its tools"

// connect takes the next step for a connection whose endpoint the user has just seen.
func (s *screen) connect(id string) {
	s.list.reveal(id)
	c, err := s.host.Connection(id)
	if err != nil {
		return // The list shows why.
	}
	missing := addform.MissingVariables(s.host, id)
	switch {
	case c.Remedy == host.RemedySetVariables && len(missing) > 0:
		s.storeKeys(c, missing)
	case c.Remedy == host.RemedyLogin:
		s.login("Connect "+c.Label, c, false)
	case c.SetupHint != "", c.Status == host.StatusDisabled:
		s.notice = notice{s.theme.warning, c.Hint}
	default:
		s.verify(c)
	}
}

func (s *screen) login(title string, c host.Connection, newAccount bool) {
	doing := listingTools
	if c.CanLogin {
		doing = "Starting the sign-in"
	}
	s.start(title, doing, func(ctx context.Context, t *task) outcome {
		result, err := s.host.Login(ctx, c.ID, t.loginOptions(newAccount))
		if err != nil {
			return outcome{err: err, final: true, retry: func() { s.login(title, c, newAccount) }}
		}
		return s.verified(result.Connection, result.Unverified)
	})
}

func (s *screen) verify(c host.Connection) {
	s.start("Check "+c.Label, listingTools, func(ctx context.Context, _ *task) outcome {
		row, err := s.host.Verify(ctx, c.ID)
		if row.ID == "" {
			row = c
		}
		return s.verified(row, err)
	})
}

func (s *screen) verified(c host.Connection, err error) outcome {
	switch {
	case err != nil:
		return outcome{err: err, retry: func() { s.verify(c) }}
	case c.ToolCount != nil:
		return outcome{success: c.Label + " is connected, with " + termtext.Count(*c.ToolCount, "tool") + "."}
	}
	return outcome{success: c.Label + " answered."}
}

func (s *screen) setEnabled(c host.Connection, enabled bool) {
	success := "Disabled " + c.Label + "."
	if enabled {
		success = "Enabled " + c.Label + "."
	}
	s.change(success, c.ID, func(ctx context.Context, id string) error { return s.host.SetEnabled(ctx, id, enabled) })
}

// change changes the user's files, for which it may have to wait on a lock.
func (s *screen) change(success, id string, do func(ctx context.Context, id string) error) {
	s.start(id, "Saving", func(ctx context.Context, _ *task) outcome {
		return outcome{err: do(ctx, id), success: success, retry: func() { s.change(success, id, do) }}
	})
}
