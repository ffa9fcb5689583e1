package oauth

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/wwwauth"
	"github.com/prime-mcp/prime/sdk"
)

const maxQuotedRunes = 300

// A flow is one call of Resolve, Login or Revoke.
type flow struct {
	req      *sdk.AuthRequest
	options  *options
	endpoint *url.URL
	stored   *grant
	refusal  challenge
	web      *web
	// secrets are whatever a provider's error might echo. The host redacts too, but
	// it never sees a code, a verifier or the secret of a login that failed.
	secrets secret.Set
	// nonce is the last DPoP-Nonce that the token endpoint sent.
	nonce string
}

func newFlow(req *sdk.AuthRequest) (*flow, error) {
	o, err := parseOptions(req.Options)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(req.Endpoint)
	if err != nil || endpoint.Host == "" {
		return nil, sdk.Errorf(sdk.Invalid, "OAuth needs a server with a URL")
	}
	// A WebSocket opens with an HTTP request, and is protected as one.
	endpoint.Scheme = strings.Replace(endpoint.Scheme, "ws", "http", 1)
	if err := requireHTTPS(endpoint); err != nil {
		return nil, err
	}
	f := &flow{
		req:      req,
		options:  o,
		endpoint: endpoint,
		stored:   readGrant(req),
		web:      newWeb(req, endpoint, o),
	}
	if refusal := req.Challenge; refusal != nil {
		f.refusal = challenge{wwwauth.Parse(refusal.WWWAuthenticate), refusal.Status}
	}
	f.secrets.Keep(f.stored.secrets()...)
	return f, nil
}

// variable reads a secret that an option names.
func (f *flow) variable(name string) (string, error) {
	value := strings.TrimSpace(f.req.Env[name])
	if name != "" && value == "" {
		return "", sdk.Errorf(sdk.AuthRequired, "$%s is not set", name)
	}
	f.secrets.Keep(value)
	return value, nil
}

// quote makes a provider's text fit for an error: one short line, no secrets.
func (f *flow) quote(text string) string {
	line := []rune(strings.Join(strings.Fields(f.secrets.Text(text)), " "))
	if len(line) > maxQuotedRunes {
		return string(line[:maxQuotedRunes]) + "…"
	}
	return string(line)
}

// advise words a hint that names the options which may cure a fault.
func advise(when string, settings ...string) string {
	return fmt.Sprintf(`%s, run "prime mcp set NAME" with --auth-option %s`, when, strings.Join(settings, " or --auth-option "))
}

// setting writes an option for advise, so that a server's text stays one word in a shell.
func setting(option, value string) string { return option + "=" + shellquote.Join(value) }

// invalid makes the error for a fault that only a change of settings cures.
func invalid(hint, format string, args ...any) *sdk.Error {
	return &sdk.Error{Kind: sdk.Invalid, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// refused makes the error for a refusal whose whole cure is in hint.
func refused(hint, format string, args ...any) *sdk.Error {
	return &sdk.Error{Kind: sdk.AuthRequired, Message: fmt.Sprintf(format, args...), Hint: hint, Final: true}
}

func isKind(err error, kind sdk.ErrorKind) bool {
	known, ok := errors.AsType[*sdk.Error](err)
	return ok && known.Kind == kind
}
