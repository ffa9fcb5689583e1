package host

import (
	"github.com/prime-mcp/prime/host/internal/failure"
)

// SandboxForService returns the sandbox that fits what [Host.ServerFromService]
// makes of the same values, or nil if the catalog knows of none.
func (h *Host) SandboxForService(id string, values map[string]string) (*Sandbox, error) {
	service := h.view().Service(id)
	if service == nil || service.Sandbox == nil {
		return nil, nil
	}
	filled, err := service.Fill(values)
	if err != nil {
		return nil, failure.Worded(failure.New(failure.Usage, "%v", err))
	}
	return &Sandbox{Read: filled.Sandbox.Read, Write: filled.Sandbox.Write}, nil
}
