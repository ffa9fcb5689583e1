package mcpclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/prime-mcp/prime/sdk/internal/httpclient"
	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

const (
	maxRateLimitWaits = 3
	// handshakePatience is the longest Retry-After sat out with no call's deadline to go by.
	handshakePatience = 10 * time.Second
)

// authorizedClient returns the client for the session's endpoint. Credentials
// are added below redirects, so that each hop is checked and signed.
func (s *session) authorizedClient() *http.Client {
	client := *s.server.HTTPClient
	endpoint, err := url.Parse(rawjson.View(s.config.OptionsJson).Get("url").Str)
	if err != nil {
		endpoint = &url.URL{}
	}
	client.Transport = &authorizer{session: s, endpoint: endpoint, next: client.Transport}
	return &client
}

// authorizer adds credentials, and sends again what the server refused to run.
type authorizer struct {
	session  *session
	endpoint *url.URL
	next     http.RoundTripper
}

// noRenewal marks a request that is not worth renewing a credential for.
type noRenewal struct{}

// delivers marks the request that carries a call with that call's id.
type delivers struct{}

// hostRefusal is the host's reason for giving no credential.
type hostRefusal struct{ error }

func (e hostRefusal) Unwrap() error { return e.error }

func isFromHost(err error) bool {
	_, ok := errors.AsType[hostRefusal](err)
	return ok
}

func (a *authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if !httpclient.SameOrigin(req.URL, a.endpoint) {
		return nil, pb.Errorf(pb.Error_UNAVAILABLE, "%s is not on the origin of the configured URL", httpclient.Display(req.URL))
	}
	ctx := req.Context()
	replayable := req.Body == nil || req.GetBody != nil
	question := &pb.CredentialQuestion{}
	question.HeldCallId, _ = ctx.Value(delivers{}).(uint64)
	renewed, waits := false, 0
	for {
		resp, err := a.attempt(req, question)
		if err != nil {
			return nil, err
		}
		question.Challenge = challengeIn(resp)
		switch {
		case question.Challenge != nil:
			if renewed || !replayable || a.session.config.Anonymous || ctx.Value(noRenewal{}) != nil {
				return nil, statusError(resp)
			}
			renewed = true
			discard(resp)
		case resp.StatusCode == http.StatusTooManyRequests:
			delay := retryAfter(resp, time.Second<<waits)
			if waits++; waits > maxRateLimitWaits || !replayable || delay >= patience(ctx) {
				e := statusError(resp)
				e.wire.Hint = fmt.Sprintf("The server asks to be tried again in %v.", delay.Round(time.Second))
				e.wire.Message += fmt.Sprintf("; retry after %d seconds", int(delay.Seconds()))
				return nil, e
			}
			discard(resp)
			if !sleep(ctx, delay) {
				return nil, ctx.Err()
			}
		default:
			return resp, nil
		}
	}
}

// attempt sends req once, and notes in question which credential it carried.
func (a *authorizer) attempt(req *http.Request, question *pb.CredentialQuestion) (*http.Response, error) {
	out := req.Clone(req.Context())
	if !a.session.config.Anonymous {
		if question.Request == nil {
			question.Request = describeRequest(req)
		}
		answer, err := a.session.host.ask(req.Context(), &pb.Question{Question: &pb.Question_Credential{Credential: question}})
		if err != nil {
			return nil, hostRefusal{err}
		}
		question.Generation = answer.Generation
		for name, value := range answer.Headers {
			out.Header.Set(name, value)
		}
	}
	if req.GetBody != nil {
		var err error
		if out.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return roundTrip(a.next, out)
}

func describeRequest(req *http.Request) *pb.HTTPRequest {
	digest := sha256.New()
	if req.GetBody != nil {
		if body, err := req.GetBody(); err == nil {
			_, _ = io.Copy(digest, body)
		}
	}
	return &pb.HTTPRequest{Method: req.Method, Url: req.URL.String(), BodySha256: digest.Sum(nil)}
}

// challengeIn returns resp's refusal of the credential, or nil. A bare 403
// page is a firewall's or a proxy's, and no credential would help.
func challengeIn(resp *http.Response) *pb.Challenge {
	challenge := &pb.Challenge{Status: int32(resp.StatusCode)}
	for _, value := range resp.Header.Values("WWW-Authenticate") {
		challenge.WwwAuthenticate = append(challenge.WwwAuthenticate, pb.ValidText(value))
	}
	if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden && challenge.WwwAuthenticate != nil {
		return challenge
	}
	return nil
}

func retryAfter(resp *http.Response, otherwise time.Duration) time.Duration {
	value := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(when))
	}
	return otherwise
}

func patience(ctx context.Context) time.Duration {
	if c, ok := ctx.Value(callKey{}).(*call); ok && !c.deadline.IsZero() {
		return time.Until(c.deadline)
	}
	return handshakePatience
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
