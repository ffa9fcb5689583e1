package mcpclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

const (
	nonceHeader = "DPoP-Nonce"
	// maxNonceRetries allows for a nonce that changes before and after a renewal, and once more.
	maxNonceRetries   = 3
	maxRateLimitWaits = 3
	// maxHandshakeWait is the longest Retry-After to wait out with no call's deadline to go by.
	maxHandshakeWait = 10 * time.Second
)

// authorizer adds credentials, and sends again what the server refused to run.
type authorizer struct {
	session  *session
	endpoint *url.URL
	next     http.RoundTripper
	// nonce is the last DPoP-Nonce that the server sent, a string.
	nonce atomic.Value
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
		return nil, a.foreignOriginError(req.URL)
	}
	ctx := req.Context()
	replayable := req.Body == nil || req.GetBody != nil
	mayRenew := replayable && !a.session.config.Anonymous && ctx.Value(noRenewal{}) == nil
	question := &pb.CredentialQuestion{}
	question.HeldCallId, _ = ctx.Value(delivers{}).(uint64)
	nonceRetries, waits := 0, 0
	for {
		resp, err := a.attempt(req, question)
		if err != nil {
			return nil, err
		}
		question.Challenge = challengeIn(resp)
		switch {
		case wantsNonce(resp):
			nonceRetries++
			if nonceRetries > maxNonceRetries || !replayable {
				return nil, statusError(resp)
			}
			question.Challenge = nil // The credential is good, and needs only a new proof.
			discard(resp)
		case question.Challenge != nil:
			if !mayRenew {
				return nil, statusError(resp)
			}
			mayRenew = false
			discard(resp)
		case req.Response != nil && mediaType(resp) == "text/html" && resp.Header.Get("Location") == "":
			discard(resp)
			page := httpclient.WebPageError(req.URL)
			page.MaybeExecuted = req.Method == http.MethodPost // A gateway's error page looks the same.
			return nil, page
		case resp.StatusCode == http.StatusTooManyRequests:
			delay := retryAfter(resp, time.Second<<waits)
			waits++
			if waits > maxRateLimitWaits || !replayable || delay >= timeLeft(ctx) {
				return nil, rateLimitError(resp, delay)
			}
			discard(resp)
			if !system.Sleep(ctx, delay) {
				return nil, ctx.Err()
			}
		default:
			return resp, nil
		}
	}
}

func (a *authorizer) foreignOriginError(target *url.URL) *pb.Error {
	e := pb.Errorf(pb.Error_UNAVAILABLE, "%s is not on the origin of the configured URL", httpclient.Display(target))
	moved := url.URL{Scheme: target.Scheme, Host: target.Host, Path: a.endpoint.Path}
	e.Hint = fmt.Sprintf("If you trust that origin, set the server's URL to %s.", httpclient.Display(&moved))
	return e
}

// attempt sends req once.
func (a *authorizer) attempt(req *http.Request, question *pb.CredentialQuestion) (*http.Response, error) {
	out := req.Clone(req.Context())
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		out.Body = body
	}
	if a.session.config.Anonymous {
		return roundTrip(a.next, out)
	}
	if err := a.addCredentials(out, question); err != nil {
		return nil, hostRefusal{err}
	}
	resp, err := roundTrip(a.next, out)
	if err != nil {
		return nil, err
	}
	if nonce := resp.Header.Get(nonceHeader); nonce != "" {
		a.nonce.Store(pb.ValidText(nonce))
	}
	promoteDeadToken(req, resp)
	return resp, nil
}

// addCredentials asks the host for req's headers, and notes in question which credential they are from.
func (a *authorizer) addCredentials(req *http.Request, question *pb.CredentialQuestion) error {
	if question.Request == nil {
		digest := sha256.New()
		copyBody(digest, req)
		question.Request = &pb.HTTPRequest{Method: req.Method, Url: req.URL.String(), BodySha256: digest.Sum(nil)}
	}
	question.Request.DpopNonce, _ = a.nonce.Load().(string)
	answer, err := a.session.host.ask(req.Context(), &pb.Question{Question: &pb.Question_Credential{Credential: question}})
	if err != nil {
		return err
	}
	question.Generation = answer.Generation
	for name, value := range answer.Headers {
		req.Header.Set(name, value)
	}
	return nil
}

func rateLimitError(resp *http.Response, delay time.Duration) error {
	e := statusError(resp)
	e.wire.Hint = fmt.Sprintf("The server asks to be tried again in %v.", delay.Round(time.Second))
	e.wire.Message += fmt.Sprintf("; retry after %d seconds", int(delay.Seconds()))
	return e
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

func timeLeft(ctx context.Context) time.Duration {
	if c, ok := ctx.Value(callKey{}).(*call); ok && !c.deadline.IsZero() {
		return time.Until(c.deadline)
	}
	return maxHandshakeWait
}
