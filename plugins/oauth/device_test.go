package oauth

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestPollingKeepsToTheProvidersPace(t *testing.T) {
	const silence = "no answer"
	for _, c := range []struct {
		codes   string
		answers []string // the last one repeats
		want    string   // the times of the polls
	}{
		{`{"expires_in":16}`, []string{"authorization_pending"}, "[5s 10s 15s]"},
		{`{"expires_in":30,"interval":"2"}`, []string{"authorization_pending", "slow_down", "authorization_pending"}, "[2s 4s 11s 18s 25s]"},
		{`{"interval":250}`, []string{"authorization_pending"}, "[4m10s 8m20s]"},
		// Each silence lasts 15 s, and doubles the pause.
		{`{"expires_in":90}`, []string{silence, silence, "authorization_pending"}, "[5s 30s 1m5s 1m25s]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, err := newFlow(&sdk.AuthRequest{Endpoint: "https://mcp.invalid/mcp"})
			if err != nil {
				t.Fatal(err)
			}
			var polls []time.Duration
			start := time.Now()
			provider := roundTripper(func(req *http.Request) (*http.Response, error) {
				answer := c.answers[min(len(polls), len(c.answers)-1)]
				polls = append(polls, time.Since(start))
				if answer == silence {
					<-req.Context().Done()
					return nil, req.Context().Err()
				}
				body := `{"error":"` + answer + `"}`
				return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(body))}, nil
			})
			f.web.client = func() *http.Client { return &http.Client{Transport: provider} }

			err = f.pollForToken(t.Context(), &grant{TokenEndpoint: "https://id.invalid/token"}, &client{}, parseDocument([]byte(c.codes)), "")
			if fmt.Sprint(polls) != c.want || !isKind(err, sdk.AuthRequired) || !strings.Contains(err.Error(), "expired") {
				t.Errorf("%s: polled at %v, want %s; got %v", c.codes, polls, c.want, err)
			}
		})
	}
}
