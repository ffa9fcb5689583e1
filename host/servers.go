package host

// Servers is [Host.Server] for every connection, by id. It reads the settings once.
func (h *Host) Servers() (map[string]Server, error) {
	targets, err := h.view().All()
	if err != nil {
		return nil, public(err)
	}
	servers := make(map[string]Server, len(targets))
	for _, t := range targets {
		servers[t.ID] = serverOf(t.Entry)
	}
	return servers, nil
}
