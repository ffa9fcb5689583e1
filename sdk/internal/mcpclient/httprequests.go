package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/sdk/internal/pb"
)

// do sends req, and returns any status but success as an error.
func do(client *http.Client, req *http.Request) (*http.Response, error) {
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, urlErr.Err // The wrapper would print the URL's query.
	}
	if err == nil && !succeeded(resp) {
		return nil, statusError(resp)
	}
	return resp, err
}

// post sends a request whose response has nothing to say.
func post(client *http.Client, req *http.Request) error {
	resp, err := do(client, req)
	if err == nil {
		discard(resp)
	}
	return err
}

func newPost(ctx context.Context, endpoint string, msg jsonrpc.Message) (*http.Request, error) {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, "+eventStreamType)
	return req, nil
}

var errNoStream = errors.New("the server offers no event stream")

// getEvents opens an event stream, in the session of like if that is not nil.
func getEvents(ctx context.Context, client *http.Client, endpoint string, like *http.Request, lastID string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
	if err != nil {
		return nil, pb.Errorf(pb.Error_INVALID, "the URL is not valid")
	}
	req.Header.Set("Accept", eventStreamType)
	if like != nil {
		copySessionHeaders(req, like)
	}
	if lastID != "" {
		req.Header.Set("Last-Event-ID", lastID)
	}
	resp, err := do(client, req)
	if err == nil && mediaType(resp) != eventStreamType {
		discard(resp)
		return nil, errNoStream
	}
	return resp, err
}
