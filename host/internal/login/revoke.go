package login

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/sdk"
)

const revokeTimeout = 30 * time.Second

// Revoke asks the provider to end t's login. With no login there is nothing to do.
func Revoke(ctx context.Context, t *resolve.Target, logger hclog.Logger) error {
	switch {
	case t.Vault == nil && t.Transport == nil:
		return t.Obstacle()
	case !t.HasStoredGrant():
		return nil
	case t.Grant() == nil:
		return failure.New(failure.Credentials, "the saved login is for another address").In(t.ID, failure.StepSignIn)
	case !t.Auth.Has(sdk.FeatureRevoke):
		return failure.New(failure.Failed, "plugin %s cannot revoke a login", t.Auth.Plugin.Name).In(t.ID, failure.StepPlugins)
	}
	var secrets conn.Secrets
	secrets.Keep(gjson.GetBytes(t.Grant(), "access").Str, gjson.GetBytes(t.Grant(), "refresh").Str)
	process, req, err := startPlugin(ctx, t, &secrets, logger)
	if err == nil {
		defer process.Stop()
		ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
		defer cancel()
		err = process.Revoke(ctx, req)
	}
	if err != nil {
		return failure.From(err).In(t.ID, failure.StepSignIn).Redacted(&secrets)
	}
	return nil
}
