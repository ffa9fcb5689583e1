package host

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/search"
)

// A ToolSearch is what [Host.SearchTools] found, and where it looked.
type ToolSearch struct {
	Tools       []ToolMatch   `json:"tools"`
	Searched    []string      `json:"searched"`
	Unavailable []Unavailable `json:"unavailable"`
	// Truncated is set if the matches reach the limit, or more connections lacked a
	// listing than one search may open.
	Truncated bool `json:"truncated"`
}

// A ToolMatch is a tool that matches a search.
type ToolMatch struct {
	Connection  string `json:"connectionId"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Signature is [Tool.Signature].
	Signature string `json:"signature"`
}

// Unavailable is a connection that could not be searched.
type Unavailable struct {
	Connection string `json:"connectionId"`
	// Error is a fixed summary, with no text from the server. Like Prime Agent's,
	// it begins with the name of a Python exception. Reason is the same without that.
	Error  string `json:"error"`
	Reason string `json:"reason"`
}

// SearchTools returns the tools that best match the words of query, from the
// stored listings. With an id it searches that connection, and fails if it
// cannot. Without, it searches all that are usable, and opens up to eight that
// have no listing. limit is 20 if zero, and at most 50.
func (h *Host) SearchTools(ctx context.Context, query, id string, limit int) (*ToolSearch, error) {
	limit, err := checkSearch(query, limit, 20)
	if err != nil {
		return nil, failure.Worded(err)
	}
	sources, err := h.searchSources(ctx, id)
	if err != nil {
		return nil, failure.Worded(err)
	}
	result := &ToolSearch{Searched: []string{}, Unavailable: []Unavailable{}}
	var scopes []search.Scope
	for _, s := range sources {
		if s.Listing == nil {
			exception, reason := s.Summary()
			result.Unavailable = append(result.Unavailable, Unavailable{s.Target.ID, exception + ": " + reason, reason})
			result.Truncated = result.Truncated || s.Deferred
			continue
		}
		result.Searched = append(result.Searched, s.Target.ID)
		scopes = append(scopes, search.Scope{Connection: s.Target.ID, Listing: s.Listing, Policy: s.Target.Policy})
	}
	result.Tools = bestMatches(query, scopes, limit)
	result.Truncated = result.Truncated || len(result.Tools) == limit
	return result, nil
}

func (h *Host) searcher() search.Searcher {
	return search.Searcher{View: h.view(), Cache: &h.listings, Client: h.client}
}

func (h *Host) searchSources(ctx context.Context, id string) ([]*search.Source, error) {
	if id == "" {
		return h.searcher().All(ctx)
	}
	source, err := h.searcher().One(ctx, id)
	return []*search.Source{source}, err
}

// SearchListings returns at most limit tools of the given listings that match the words of query, best first.
func SearchListings(query string, within []*Listing, limit int) []ToolMatch {
	var scopes []search.Scope
	for _, listing := range within {
		scope := search.Scope{Connection: listing.Connection, Listing: &listings.Listing{}}
		for _, tool := range listing.Tools {
			scope.Listing.Tools = append(scope.Listing.Tools, listings.Tool{Definition: json.RawMessage(tool)})
		}
		scopes = append(scopes, scope)
	}
	return bestMatches(query, scopes, limit)
}

func bestMatches(query string, scopes []search.Scope, limit int) []ToolMatch {
	matches := []ToolMatch{}
	for _, c := range search.Rank(query, scopes, limit) {
		tool := Tool(c.Definition)
		matches = append(matches, ToolMatch{c.Connection, tool.Name(), tool.Description(), tool.Signature()})
	}
	return matches
}

func checkSearch(query string, limit, usual int) (int, error) {
	if strings.TrimSpace(query) == "" {
		return 0, failure.New(failure.Usage, "the query is blank")
	}
	return checkLimit(limit, usual, 50)
}

func checkLimit(limit, usual, most int) (int, error) {
	if limit < 0 {
		return 0, failure.New(failure.Usage, "the limit must be positive")
	}
	return min(cmp.Or(limit, usual), most), nil
}
