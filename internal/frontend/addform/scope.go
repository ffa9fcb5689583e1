package addform

import "github.com/prime-mcp/prime/host"

// InScope returns the host for a value of --scope, which may be empty. Other clients
// call a project's scope "local" if it is not shared through the repository.
func InScope(h *host.Host, scope string) (*host.Host, error) {
	switch scope {
	case "":
		return h, nil
	case "user":
		return h.InUserScope(), nil
	case "project", "local":
		return h.InProject()
	}
	return nil, &host.Error{Code: host.CodeUsage, Message: "--scope takes user or project"}
}
