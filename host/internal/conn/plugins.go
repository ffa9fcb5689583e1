package conn

import (
	"cmp"
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// Plugins starts the plugins of one target, and has their secrets redacted.
type Plugins struct {
	target  *resolve.Target
	values  resolve.Values
	secrets *Secrets
	config  launch.Config
}

// NewPlugins adds the target's secrets to secrets. It starts nothing.
func NewPlugins(t *resolve.Target, values resolve.Values, secrets *Secrets, logger hclog.Logger) *Plugins {
	secrets.learnSettings(t, values)
	return &Plugins{t, values, secrets, launch.Config{
		Dir:     t.StartDir(),
		Environ: t.View.Environ(),
		Logger:  logger.Named(t.ID),
		Redact:  secrets.Text,
	}}
}

// Start runs one plugin.
func (p *Plugins) Start(ctx context.Context, b *resolve.Binding) (*launch.Process, error) {
	return b.Plugin.Start(ctx, p.config)
}

// AuthRequest returns what an auth plugin is told of the connection.
func (p *Plugins) AuthRequest(b *resolve.Binding) sdk.AuthRequest {
	endpoint := cmp.Or(p.target.FilledPlan(p.values).URL(), p.target.Endpoint)
	return sdk.AuthRequest{Endpoint: endpoint, Options: b.Options, Env: p.values.For(b), TLS: p.target.TLS}
}

// Sources returns the sources of the connection's credential and of its fixed
// headers. Either may be nil. Each starts its plugin when it is first asked.
func (p *Plugins) Sources() (auth, headers *credential.Source) {
	if p.target.Headers != nil {
		headers = credential.NewSource(p.sourceConfig(p.target.Headers))
	}
	if p.target.Auth == nil {
		return nil, headers
	}
	config := p.sourceConfig(p.target.Auth)
	config.Vault = p.target.Vault
	if headers != nil {
		config.Headers = func(ctx context.Context) (map[string]string, error) { return FixedHeaders(ctx, headers) }
	}
	return credential.NewSource(config), headers
}

func (p *Plugins) sourceConfig(b *resolve.Binding) credential.Config {
	return credential.Config{
		Plugin:  b.Plugin.Name,
		Start:   func(ctx context.Context) (*launch.Process, error) { return p.Start(ctx, b) },
		Request: p.AuthRequest(b),
		Learned: func(c *sdk.Credential) { p.secrets.LearnCredential(b.Plugin.Name, c) },
	}
}

// FixedHeaders returns the headers that source supplies. source may be nil.
func FixedHeaders(ctx context.Context, source *credential.Source) (map[string]string, error) {
	if source == nil {
		return nil, nil
	}
	answer, err := source.Get(ctx, nil, credential.Refusal{})
	if err != nil {
		return nil, err
	}
	return answer.Headers, nil
}
