package mcpclient

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

func post(ctx context.Context, client *http.Client, endpoint string, header http.Header, msg jsonrpc.Message) (*http.Response, error) {
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStreamType)
	return do(ctx, client, http.MethodPost, endpoint, header, encode(msg))
}

func getEvents(ctx context.Context, client *http.Client, endpoint string, header http.Header) (*http.Response, error) {
	header.Set("Accept", eventStreamType)
	header.Set("Accept-Encoding", "identity") // A compressor would hold events back.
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
	}
	decompress(resp)
	if resp.StatusCode < http.StatusOK || resp.StatusCode >= http.StatusMultipleChoices {
		return nil, statusError(resp)
	}
	return resp, nil
}

// decompress undoes a Content-Encoding that net/http has left, because it did not ask for it.
func decompress(resp *http.Response) {
	var open func() (io.Reader, error)
	compressed := resp.Body
	switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
	case "gzip":
		open = func() (io.Reader, error) { return gzip.NewReader(compressed) }
	case "deflate":
		open = func() (io.Reader, error) { return zlib.NewReader(compressed) }
	default:
		return
	}
	resp.Body, resp.ContentLength = &decompressedBody{Closer: compressed, open: sync.OnceValues(open)}, -1
}

// A decompressedBody opens its decompressor at the first read, since that waits for the server.
type decompressedBody struct {
	io.Closer
	open func() (io.Reader, error)
}

func (b *decompressedBody) Read(p []byte) (int, error) {
	plain, err := b.open()
	if err != nil {
		return 0, err
	}
	return plain.Read(p)
}

// discard closes a response of no interest.
func discard(resp *http.Response) {
	if resp.ContentLength > 0 && resp.ContentLength < errorBodyBytes {
		_, _ = readAll(resp.Body, resp.ContentLength) // Lets the connection be reused.
	}
	_ = resp.Body.Close()
}
