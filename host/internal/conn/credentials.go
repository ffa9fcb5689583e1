package conn

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

// Grant returns the stored grant that the link last used, or nil.
func (l *Link) Grant() store.Grant {
	if l.auth == nil {
		return nil
	}
	return l.auth.Latest().Grant
}

// credential answers the transport plugin's question for one HTTP request.
func (l *Link) credential(ctx context.Context, req *sdk.HTTPRequest, challenge *sdk.Challenge, refused uint64) (map[string]string, uint64, error) {
	if !credential.SameOrigin(req.URL, l.spec.Endpoint) {
		return nil, 0, sdk.Errorf(sdk.Invalid, "plugin %s asked for credentials to send beyond the connection's origin", l.spec.Plugin)
	}
	headers := map[string]string{}
	add := func(answer credential.Answer) {
		for name, value := range answer.Headers {
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	if l.headers != nil {
		answer, err := l.headers.Get(ctx, req, credential.Refusal{})
		if err != nil {
			return nil, 0, err
		}
		add(answer)
	}
	if l.auth == nil {
		if challenge != nil {
			return nil, 0, rejected(challenge)
		}
		return headers, 0, nil
	}

	before := l.auth.Latest()
	answer, err := l.auth.Get(ctx, req, credential.Refusal{Challenge: challenge, Generation: refused})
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
	add(answer)
	return headers, answer.Generation, nil
}

func rejected(challenge *sdk.Challenge) error {
	e := sdk.Errorf(sdk.AuthRequired, "the server rejected the configured credential (HTTP %d)", challenge.Status)
	e.Challenge = challenge
	return e
}
