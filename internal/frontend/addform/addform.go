// Package addform builds and changes a server from what a person gave, for the
// shell and the screen alike.
//
// A [Change] holds the typed values. [Parse] and [ReadChange] read one from the
// words of "add" and "set". Nothing here starts a server, and the host
// decides whether a server makes sense. No error quotes a value, which may be a secret.
package addform

import (
	"errors"
	"slices"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A Form is a server that is ready to be saved.
type Form struct {
	Name   string
	Server host.Server
	Force  bool
	// Scope is where it belongs. Save it with the host that [InScope] gives.
	Scope string
	// Caution and Note are what the catalog says of the service. Show them before saving.
	Caution, Note string
	// Notes point out likely mistakes in what the person gave.
	Notes []string
	// Command is the whole command line, if the catalog and not the user wrote
	// it. Show it, and unless Yes is set get consent before saving.
	Command string
	Yes     bool

	// Offered is the sandbox that the catalog offers, or nil.
	Offered *host.Sandbox

	// secrets are the values to store, by variable.
	secrets map[string]string
}

// FromService returns the form for a catalog service, given the values of its setup fields.
func FromService(h *host.Host, name, serviceID string, values map[string]string) (Form, error) {
	server, err := h.ServerFromService(serviceID, values)
	if err != nil {
		return Form{}, err
	}
	service, err := h.Service(serviceID)
	if err != nil {
		return Form{}, err
	}
	form := Form{Name: name, Server: server, Caution: service.Caution, Note: service.Note}
	if server.Command != "" {
		form.Command = termtext.WholeCommand(server.Command, server.Args)
	}
	form.Offered, err = h.SandboxForService(serviceID, values)
	return form, err
}

// Services returns every page of the services that match a query.
func Services(h *host.Host, query host.ServiceQuery) (services []host.Service, err error) {
	query.Limit = 200
	for cursor := new(""); cursor != nil; {
		query.Cursor = *cursor
		page, err := h.Services(query)
		if err != nil {
			return nil, err
		}
		services, cursor = append(services, page.Services...), page.NextCursor
	}
	return services, nil
}

// appendArgs adds arguments to the command that the catalog supplied.
func (f *Form) appendArgs(args []string) error {
	if len(args) == 0 {
		return nil
	}
	if f.Server.Command == "" {
		return errors.New("this service runs no command, so it takes no arguments; fill it in with --set")
	}
	f.Server.Args = slices.Concat(f.Server.Args, args)
	f.Command = termtext.WholeCommand(f.Server.Command, f.Server.Args)
	return nil
}

// MissingVariables returns the variables that a saved server needs, and that
// are neither in the environment nor stored.
func MissingVariables(h *host.Host, id string) []string {
	variables, _ := h.Variables(id) // The connection's status reports a broken entry.
	var missing []string
	for _, v := range variables {
		if !v.InEnvironment && !v.Stored && !v.Optional {
			missing = append(missing, v.Name)
		}
	}
	return missing
}

// usageError gives the code of a usage error to err, unless it has a code of its own.
func usageError(command string, err error) error {
	if _, hasCode := errors.AsType[*host.Error](err); err == nil || hasCode {
		return err
	}
	return &host.Error{Code: host.CodeUsage, Message: termtext.Line(err.Error()), Hint: `Run "` + program.Command(command, "--help") + `" for examples.`}
}
