package tui

import (
	"github.com/prime-mcp/prime/host"
)

// serviceAction is what Enter does on a card.
func (s *screen) serviceAction(service host.Service) action {
	switch {
	case len(service.Accounts) > 1:
		return action{"Accounts", func() { s.inspect(service) }}
	case service.Setup() != nil:
		return action{"Set up", func() { s.setUp(service) }}
	case len(service.Accounts) == 0:
		return action{"Connect", func() { s.review(service, service.ID, false) }}
	}
	c := service.Accounts[0]
	if a, ok := s.accountAction(service, c); ok {
		return a
	}
	return action{"Inspect", func() { s.inspectAccount(service, c) }}
}

// accountAction is the next step for a connection in its state, if it has one.
func (s *screen) accountAction(service host.Service, c host.Connection) (action, bool) {
	if c.Remedy == host.RemedyLogin {
		label := c.Status.Label()
		if c.Status == host.StatusPending {
			label = "Sign in"
		}
		return action{label, func() { s.review(service, c.ID, false) }}, true
	}
	if a, ok := s.remedyAction(c.Remedy, c); ok {
		return a, true
	}
	switch {
	case c.SetupHint != "":
		return action{}, false
	case c.Status == host.StatusConnected:
		// A server of the user's that has no login has nothing to disconnect.
		return action{"Disconnect", func() { s.disconnect(service, c) }}, c.Source == host.SourceCatalog || service.AddAccountAllowed
	}
	return s.checkAction(c), true
}

func (s *screen) checkAction(c host.Connection) action {
	return action{"Check now", func() { s.verify(c) }}
}

// inspect shows the whole of a service, and all that can be done with it.
func (s *screen) inspect(service host.Service) {
	var actions []action
	switch len(service.Accounts) {
	case 0:
		actions = []action{s.serviceAction(service)}
	case 1:
		s.inspectAccount(service, service.Accounts[0])
		return
	default:
		for _, c := range service.Accounts {
			actions = append(actions, action{c.ID, func() { s.inspectAccount(service, c) }})
		}
	}
	s.show(service.Label, func(out *sheet) { out.service(service) }, append(actions, s.addAccountAction(service)...)...)
}

func (s *screen) addAccountAction(service host.Service) []action {
	if !service.AddAccountAllowed {
		return nil
	}
	return []action{{"Add account", func() { s.review(service, service.Accounts[0].ID, true) }}}
}

func (s *screen) inspectAccount(service host.Service, c host.Connection) {
	var actions []action
	if c.Status == host.StatusConnected {
		actions = []action{{"Tools", func() { s.openTools(c) }}, s.checkAction(c)}
	}
	if next, ok := s.accountAction(service, c); ok {
		actions = append(actions, next)
	}
	// A login that is failing must be possible to replace or to forget.
	if c.Status == host.StatusPending && c.CanLogin && c.Remedy != host.RemedyLogin {
		actions = append(actions, action{"Sign in", func() { s.review(service, c.ID, false) }})
	}
	if c.Status != host.StatusConnected && c.Status != host.StatusNotConnected && (c.Source == host.SourceCatalog || c.UsesOAuth) {
		actions = append(actions, action{"Disconnect", func() { s.disconnect(service, c) }})
	}
	if len(service.Accounts) == 1 {
		actions = append(actions, s.addAccountAction(service)...)
	}
	hasNextStep := len(actions) > 0
	if c.Remedy != host.RemedyEditSettings {
		actions = append(actions, s.editAction(c))
	}
	actions = append(actions, s.replaceKeysActions(c)...)
	if c.Status != host.StatusDisabled {
		actions = append(actions, action{"Disable", func() { s.setEnabled(c, false) }})
	}
	if c.Source == host.SourceUser && c.ID == service.ID {
		actions = append(actions, action{"Remove", func() { s.remove(c) }})
	}

	server, err := s.host.Server(c.ID)
	only := service
	only.Status, only.Accounts = c.Status, []host.Connection{c}
	d := s.show(c.Label+" · "+c.Status.Label(), func(out *sheet) {
		out.service(only)
		if err != nil {
			out.failure(err)
		} else {
			out.settings(server.Redacted())
		}
	}, actions...)
	if !hasNextStep {
		d.chosen = len(actions) // One Enter too many must not disable it.
	}
}

// review shows where a login would go before anything is sent there.
func (s *screen) review(service host.Service, id string, newAccount bool) {
	title, plan := "Connect "+service.Label, "It needs no sign-in. Connecting checks that it answers, and lists its tools."
	c, err := s.host.Connection(id)
	if err != nil {
		s.show(title, func(out *sheet) { out.failure(err) })
		return
	}
	switch {
	case newAccount:
		title = "Add an account to " + service.Label
		plan = "Your browser will open. Choose the other account there: it gets a name of its own."
	case c.CanLogin:
		plan = "Your browser will open for you to approve. The login is sent only to this endpoint."
	}
	s.ask(title+"?", func(out *sheet) {
		out.destination(service, c.Endpoint)
		out.cautions(service)
		out.paragraph(out.plain, plan)
	}, action{"Connect", func() { s.login(title, c, newAccount) }})
}

func (s *screen) disconnect(service host.Service, c host.Connection) {
	s.confirm("Disconnect "+c.Label+"?", func(out *sheet) {
		out.field("Account", c.Account)
		out.endpoint(c.Endpoint)
		if c.CanLogin {
			out.paragraph(out.plain, "The login is deleted from this machine. To revoke it too, visit your account's settings at "+service.Label+".")
		} else {
			out.paragraph(out.plain, "It leaves your connections. You can connect it again at any time.")
		}
	}, action{"Disconnect", func() { s.change("Disconnected "+c.Label+".", c.ID, s.host.Logout) }})
}

func (s *screen) remove(c host.Connection) {
	s.confirm("Remove "+c.Label+"?", func(out *sheet) {
		out.endpoint(c.Endpoint)
		out.paragraph(out.plain, "Its entry is deleted from your settings, with any login that it has.")
	}, action{"Remove", func() { s.change("Removed "+c.Label+".", c.ID, s.host.Remove) }})
}
