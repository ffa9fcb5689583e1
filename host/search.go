package host

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/conn"
)

const (
	maxSearchedConnections = 8
	// searchTime is how long a search of several connections waits for any one.
	searchTime = 5 * time.Second
)

// A ToolSearch is what [Host.SearchTools] found, and where it looked.
type ToolSearch struct {
	Tools       []ToolMatch   `json:"tools"`
	Searched    []string      `json:"searched"`
	Unavailable []Unavailable `json:"unavailable"`
	// Truncated is set if the matches reach the limit, or there were more connections.
	Truncated bool `json:"truncated"`
}

// A ToolMatch is a tool that matches a search.
type ToolMatch struct {
	Connection  string `json:"connectionId"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Unavailable is a connection that could not be searched.
type Unavailable struct {
	Connection string `json:"connectionId"`
	// Error is a fixed summary, with no text from the server.
	Error string `json:"error"`
}

// SearchTools returns the tools that best match the words of query. With an id
// it searches that connection, and fails if it cannot. Without, it searches the
// first eight that are connected, side by side. limit is 20 if zero, at most 50.
func (h *Host) SearchTools(ctx context.Context, query, id string, limit int) (*ToolSearch, error) {
	search, err := h.searchTools(ctx, query, id, limit)
	return search, h.public(err)
}

type scoredTool struct {
	connection string
	tool       Tool
	score      float64
}

func (h *Host) searchTools(ctx context.Context, query, id string, limit int) (*ToolSearch, error) {
	limit, err := checkSearch(query, limit, 20)
	if err != nil {
		return nil, err
	}
	search := &ToolSearch{Tools: []ToolMatch{}, Searched: []string{}, Unavailable: []Unavailable{}}
	ids, each := []string{id}, ctx
	if id == "" {
		if ids, err = h.connectedIDs(); err != nil {
			return nil, err
		}
		if search.Truncated = len(ids) > maxSearchedConnections; search.Truncated {
			ids = ids[:maxSearchedConnections]
		}
		var cancel context.CancelFunc
		each, cancel = context.WithTimeout(ctx, searchTime)
		defer cancel()
	}

	found, failures := make([][]scoredTool, len(ids)), make([]error, len(ids))
	var searching sync.WaitGroup
	for i, id := range ids {
		searching.Go(func() { found[i], failures[i] = h.searchConnection(each, id, query, limit) })
	}
	searching.Wait()
	for i, failure := range failures {
		switch {
		case failure == nil:
			search.Searched = append(search.Searched, ids[i])
		case id != "" || ctx.Err() != nil:
			return nil, failure
		default:
			search.Unavailable = append(search.Unavailable, Unavailable{ids[i], summarize(classify(failure))})
		}
	}

	matches := slices.Concat(found...)
	slices.SortStableFunc(matches, func(a, b scoredTool) int { return cmp.Compare(b.score, a.score) })
	if len(matches) >= limit {
		matches, search.Truncated = matches[:limit], true
	}
	for _, match := range matches {
		search.Tools = append(search.Tools, ToolMatch{match.connection, match.tool.Name(), match.tool.Description()})
	}
	return search, nil
}

func (h *Host) searchConnection(ctx context.Context, id, query string, most int) (found []scoredTool, err error) {
	t, listing, err := h.listing(ctx, id, (*conn.Listing).Fresh)
	if err != nil {
		return nil, err
	}
	for _, hit := range listing.Index().Search(query) {
		if tool := listing.Tools[hit.Index]; t.server.allows(tool.Key) {
			if found = append(found, scoredTool{id, Tool(tool.Raw), hit.Score}); len(found) == most {
				break
			}
		}
	}
	return found, nil
}

func (h *Host) connectedIDs() (ids []string, err error) {
	rows, err := h.connections()
	for _, row := range rows {
		if row.Status == StatusConnected {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}

// summarize begins with the exception that Python would raise, as Prime Agent does.
func summarize(e *Error) string {
	switch {
	case e.Timeout:
		return "TimeoutError: it did not answer in time; search it alone to wait longer"
	case e.Code == CodeCredentials:
		return "McpCredentialsUnavailable: the user has to connect it again"
	case e.Code == CodeDiscovery:
		return "McpDiscoveryError: its tools could not be listed"
	case e.Code == CodeStartup:
		return "McpStartupError: it could not be started or reached"
	}
	return "RuntimeError: it could not be searched"
}

func checkSearch(query string, limit, usual int) (int, error) {
	if strings.TrimSpace(query) == "" {
		return 0, errorf(CodeUsage, "the query is blank")
	}
	return checkLimit(limit, usual, 50)
}

func checkLimit(limit, usual, most int) (int, error) {
	if limit < 0 {
		return 0, errorf(CodeUsage, "the limit must be positive")
	}
	return min(cmp.Or(limit, usual), most), nil
}
