package conn

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/sdk"
)

// credential gives the transport plugin the headers of one HTTP request. refused
// is the generation of the credential that challenge, if not nil, is about.
func (c *Conn) credential(ctx context.Context, req *sdk.HTTPRequest, challenge *sdk.Challenge, refused uint64) (map[string]string, uint64, error) {
	if !credential.SameOrigin(req.URL, c.target.Endpoint) {
		return nil, 0, sdk.Errorf(sdk.Invalid, "plugin %s asked for credentials to send beyond the connection's origin", c.target.Transport.Plugin.Name)
	}
	ctx = dirlock.WithNotice(ctx, c.audience.warn)
	fixed, err := FixedHeaders(ctx, c.headers)
	switch {
	case err != nil:
		return nil, 0, err
	case c.auth == nil && challenge != nil:
		return nil, 0, rejected(challenge)
	case c.auth == nil:
		return mergeHeaders(fixed), 0, nil
	}

	before := c.auth.Latest()
	answer, err := c.auth.Get(ctx, req, credential.Refusal{Challenge: challenge, Generation: refused})
	if e, ok := errors.AsType[*sdk.Error](err); ok && e.Kind == sdk.AuthRequired {
		withChallenge := *e
		withChallenge.Challenge = challenge
		err = &withChallenge
	}
	if err != nil {
		return nil, 0, err
	}
	if challenge != nil && before.Generation == refused && maps.Equal(before.Headers, answer.Headers) {
		return nil, 0, rejected(challenge) // There is nothing new to try.
	}
	return mergeHeaders(fixed, answer.Headers), answer.Generation, nil
}

// mergeHeaders lets a later set win a clash.
func mergeHeaders(sets ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, set := range sets {
		for name, value := range set {
			merged[http.CanonicalHeaderKey(name)] = value
		}
	}
	return merged
}

func rejected(challenge *sdk.Challenge) error {
	e := sdk.Errorf(sdk.AuthRequired, "the server rejected the configured credential (HTTP %d)", challenge.Status)
	e.Challenge = challenge
	return e
}

// hasOldCredential reports whether a local server was started with a credential
// that has since changed.
func (c *Conn) hasOldCredential(ctx context.Context) (bool, error) {
	if len(c.authEnv) == 0 {
		return false, nil
	}
	answer, err := c.auth.Get(ctx, nil, credential.Refusal{})
	return err == nil && !maps.Equal(answer.Env, c.authEnv), err
}
