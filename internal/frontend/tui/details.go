package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

func (s *sheet) heading(name string, status host.Status) {
	s.row(spread(s.strong.Styled(termtext.Line(name)), s.badge(status), min(s.width, proseWidth)))
}

// service writes all that is known of a service, the most useful first.
func (s *sheet) service(service host.Service) {
	s.text(s.plain, service.Description)
	if setup := service.Setup(); setup != nil {
		s.paragraph(s.warning, setup.Reason)
		s.paragraph(s.muted, "Press Enter to set it up, or run:")
		s.command(setup.Command)
	}
	if len(service.Accounts) == 1 {
		s.state(service.Accounts[0])
	} else {
		s.accounts(service.Accounts)
	}
	s.gap()
	s.destination(service, service.Endpoint())
	s.field("Category", service.Category)
	s.field("Docs", service.DocsURL)
	if service.Status != host.StatusConnected {
		s.cautions(service)
	}
}

// destination says where a connection goes, and how it is let in.
func (s *sheet) destination(service host.Service, endpoint string) {
	s.endpoint(endpoint)
	switch {
	case service.UsesOAuth:
		s.field("Sign-in", "OAuth, in your browser")
	case service.Source == host.SourceUser:
		s.field("Transport", service.Accounts[0].Transport)
	}
	s.field("Publisher", service.Publisher)
}

func (s *sheet) endpoint(endpoint string) {
	if first, _, _ := strings.Cut(endpoint, " "); strings.Contains(first, "://") {
		s.field("Endpoint", endpoint)
	} else {
		s.field("Command", endpoint)
	}
}

func (s *sheet) cautions(service host.Service) {
	s.paragraph(s.plain, service.Note)
	s.paragraph(s.warning, service.Caution)
}

func (s *sheet) accounts(accounts []host.Connection) {
	s.gap()
	for _, c := range accounts {
		s.row(spread(termtext.Line(c.ID), s.badge(c.Status), min(s.width, 60)))
		facts := []string{c.Account}
		if c.ToolCount != nil {
			facts = append(facts, termtext.Count(*c.ToolCount, "tool"))
		}
		if about := strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · "); about != "" {
			s.text(s.muted, "  "+about)
		}
	}
}

// state says how one connection stands.
func (s *sheet) state(c host.Connection) {
	if c.Status != host.StatusSetupRequired {
		s.paragraph(s.warning, cmp.Or(c.SetupHint, explainState(c)))
	}
	if c.Hint != c.SetupHint {
		s.paragraph(s.muted, c.Hint)
	}
	s.gap()
	s.field("Name", c.ID)
	s.field("Project", tilde.Shorten(c.Project))
	s.field("Account", c.Account)
	if c.ToolCount != nil {
		s.field("Offers", termtext.Count(*c.ToolCount, "tool"))
	}
	if c.VerifiedAt != 0 {
		s.field("Verified", time.UnixMilli(c.VerifiedAt).Format("2 Jan 2006, 15:04"))
	}
}

func explainState(c host.Connection) string {
	switch {
	case c.Status == host.StatusDisabled:
		return "It is disabled. Any login is kept."
	case c.LoginPending:
		return "A login is under way in another program."
	case c.LastError != "":
		return explainFailure(c.LastError)
	case c.Status == host.StatusPending:
		return "Not checked since it last changed."
	case c.Status == host.StatusError:
		return "Its login has expired."
	}
	return ""
}

func explainFailure(lastError string) string {
	switch lastError {
	case host.LastErrorUnauthorized:
		return "The server refused its credentials."
	case host.LastErrorUnbound:
		return "Its login was issued for another endpoint."
	case host.LastErrorTimeout:
		return "It did not answer the last check in time."
	case host.LastErrorUnreachable:
		return "The last check could not reach it."
	case host.LastErrorHandshake:
		return "It answered the last check with an error."
	case host.LastErrorInvalid:
		return "It did not list all its tools."
	case host.LastErrorFailed:
		return "The last check failed."
	}
	return "The last check failed: " + termtext.Line(lastError) + "."
}

// settings writes a server's entry, but for the parts that make up its endpoint.
func (s *sheet) settings(server host.Server) {
	server.Type, server.URL, server.Command, server.Args = "", "", "", nil
	entry, err := plainjson.Marshal(server)
	if err != nil {
		s.failure(err)
		return
	}
	s.gap()
	for key, value := range gjson.ParseBytes(entry).ForEach {
		s.text(s.muted, key.Str+": "+string(termtext.JSON([]byte(value.Raw))))
	}
}

// server writes a server that is about to be saved, with its command whole.
func (s *sheet) server(server host.Server) {
	if server.Command != "" {
		s.text(s.warning, "Using it runs this command on your machine, with your rights:")
		s.paragraph(s.strong, termtext.WholeCommand(server.Command, server.Args))
	}
	s.gap()
	s.field("Endpoint", server.Redacted().URL)
	s.field("Transport", server.Type)
	s.settings(server.Redacted())
}
