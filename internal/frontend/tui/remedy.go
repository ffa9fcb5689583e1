package tui

import (
	"errors"

	"github.com/prime-mcp/prime/host"
)

// remedyAction is the screen's way to carry out one of the host's remedies, if
// it has one. For the others, the host's hint is all that the user gets.
func (s *screen) remedyAction(kind host.RemedyKind, c host.Connection) (action, bool) {
	switch kind {
	case host.RemedyEnable:
		return action{"Enable", func() { s.setEnabled(c, true) }}, true
	case host.RemedyLogin:
		return action{"Sign in", func() { s.login("Connect "+c.Label, c, false) }}, true
	case host.RemedySetVariables:
		return s.storeKeysAction(c)
	case host.RemedyEditSettings, host.RemedyRaiseTimeout:
		return s.editAction(c), true
	}
	return action{}, false
}

// errorActions returns the actions for an error's remedy.
func (s *screen) errorActions(err error) (actions []action) {
	e, ok := errors.AsType[*host.Error](err)
	if !ok || e.Remedy == nil {
		return nil
	}
	// The error's message shows these addresses.
	for _, url := range e.Remedy.URLs {
		actions = append(actions, action{"Open " + url, func() { s.openBrowser(url) }})
	}
	c, err := s.host.Connection(e.Connection)
	if err != nil {
		return actions
	}
	if e.Remedy.Kind == host.RemedySetVariables && len(e.Remedy.Variables) > 0 {
		// These may be set, and have been refused.
		return []action{{"Store key", func() { s.storeKeys(c, e.Remedy.Variables) }}}
	}
	if a, ok := s.remedyAction(e.Remedy.Kind, c); ok {
		actions = append(actions, a)
	}
	return actions
}
