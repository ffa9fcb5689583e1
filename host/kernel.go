package host

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// KernelConfig returns what Prime Agent's kernel, which has an MCP client of its
// own and reads auth.json itself, needs to reach a connection. It is an empty
// object if there is no such connection, or nobody has connected it.
func (h *Host) KernelConfig(id string) (json.RawMessage, error) {
	t, err := h.resolve(id)
	if err != nil && !errors.Is(err, errUnknown) {
		return nil, h.public(err)
	}
	if err != nil || t.problem != nil || t.needsSetup || h.checkCredentials(t) != nil || t.usesLogin() && t.grant == nil {
		return json.RawMessage("{}"), nil
	}
	config := struct {
		Server
		CredentialSource string `json:"credentialSource,omitempty"`
	}{Server: t.server}
	// setPlan writes into the maps and slices, which the host's copy shares.
	config.Headers, config.HeadersFromEnv, config.Args, config.OAuthScopes = nil, nil, nil, nil
	config.setPlan(t.plan)
	if config.Auth == bearerPlugin {
		config.Auth, config.CredentialSource = "", "static-token"
	}
	maps.DeleteFunc(config.Headers, func(name, _ string) bool { return secret.IsName(name) })
	return marshal(config), nil
}

// Refresh sees to it that a usable token is stored for a connection, renewing
// it if need be. It sends nothing to the server itself.
func (h *Host) Refresh(ctx context.Context, id string) error {
	ctx, done := h.errands.begin(ctx)
	defer done()
	t, err := h.usable(id)
	if err != nil {
		return h.public(err)
	}
	if t.auth == nil {
		return h.public(errorf(CodeCredentials, "%s has no credential to refresh", id).hint("%s", t.credentialHint()))
	}
	h.learnSettings(t)
	source := credential.NewSource(*h.credentialConfig(t, t.auth, t.vault))
	defer source.Close()
	ctx, cancel := context.WithTimeout(ctx, t.server.startupTimeout())
	defer cancel()
	if _, err := source.Get(ctx, nil, credential.Refusal{}); err != nil {
		h.record(ctx, &visit{target: t}, err)
		return h.public(t.explain(err, starting))
	}
	return nil
}
