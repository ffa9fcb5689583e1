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

func post(ctx context.Context, client *http.Client, endpoint string, header http.Header, msg jsonrpc.Message) (*http.Response, error) {
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStreamType)
	return do(ctx, client, http.MethodPost, endpoint, header, encode(msg))
}

func getEvents(ctx context.Context, client *http.Client, endpoint string, header http.Header) (*http.Response, error) {
	header.Set("Accept", eventStreamType)
	return do(ctx, client, http.MethodGet, endpoint, header, nil)
}

// do sends a request, and returns any status but success as an *httpError.
func do(ctx context.Context, client *http.Client, method, endpoint string, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, pb.Errorf(pb.Error_INVALID, "the URL is not valid")
	}
	req.Header = header
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The wrapper would print the URL's query.
	}
	switch {
	case err != nil && wireError(err) == nil:
		return nil, brokenError(err)
	case err != nil:
		return nil, err
	case resp.StatusCode < http.StatusOK || resp.StatusCode >= http.StatusMultipleChoices:
		return nil, statusError(resp)
	}
	return resp, nil
}

// discard closes a response of no interest.
func discard(resp *http.Response) {
	if resp.ContentLength > 0 && resp.ContentLength < errorBodyBytes {
		_, _ = readAll(resp.Body, resp.ContentLength) // Lets the connection be reused.
	}
	_ = resp.Body.Close()
}
