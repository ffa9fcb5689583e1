package host

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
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
	// Error is a fixed summary, with no text from the server.
	Error string `json:"error"`
}

// SearchTools returns the tools that best match the words of query, from the
// stored listings. With an id it searches that connection, and fails if it
// cannot. Without, it searches all that are usable, and opens up to eight that
// have no listing. limit is 20 if zero, and at most 50.
func (h *Host) SearchTools(ctx context.Context, query, id string, limit int) (*ToolSearch, error) {
	limit, err := checkSearch(query, limit, 20)
	if err != nil {
		return nil, public(err)
	}
	sources, err := h.searchSources(ctx, id)
	if err != nil {
		return nil, public(err)
	}
	result := &ToolSearch{Searched: []string{}, Unavailable: []Unavailable{}}
	var candidates []search.Candidate
	for _, s := range sources {
		if s.Listing == nil {
			result.Unavailable = append(result.Unavailable, Unavailable{s.Target.ID, s.Summary()})
			result.Truncated = result.Truncated || s.Deferred
			continue
		}
		result.Searched = append(result.Searched, s.Target.ID)
		for _, tool := range s.Listing.Allowed(&s.Target.Policy) {
			candidates = append(candidates, search.Candidate{Connection: s.Target.ID, Definition: tool.Definition})
		}
	}
	result.Tools = bestMatches(query, candidates, limit)
	result.Truncated = result.Truncated || len(result.Tools) == limit
	return result, nil
}

func (h *Host) searchSources(ctx context.Context, id string) ([]*search.Source, error) {
	if id == "" {
		return search.All(ctx, h.view(), h.client, h.connCaller())
	}
	t, err := h.view().Usable(id)
	if err != nil {
		return nil, err
	}
	source, err := search.One(ctx, t, h.client, h.connCaller())
	return []*search.Source{source}, err
}

// SearchListings returns at most limit tools from listings that match the words of query, best first.
func SearchListings(query string, listings []*Listing, limit int) []ToolMatch {
	var candidates []search.Candidate
	for _, listing := range listings {
		for _, tool := range listing.Tools {
			candidates = append(candidates, search.Candidate{Connection: listing.Connection, Definition: json.RawMessage(tool)})
		}
	}
	return bestMatches(query, candidates, max(limit, 0))
}

func bestMatches(query string, candidates []search.Candidate, limit int) []ToolMatch {
	matches := []ToolMatch{}
	for _, c := range search.Rank(query, candidates, limit) {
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
