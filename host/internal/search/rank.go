package search

import (
	"encoding/json"

	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A Candidate is a tool that may match.
type Candidate struct {
	Connection string
	Definition json.RawMessage
}

// Rank returns at most limit candidates that match query, best first.
func Rank(query string, candidates []Candidate, limit int) (best []Candidate) {
	documents := make([]rank.Document, len(candidates))
	for i, c := range candidates {
		tool := rawjson.View(c.Definition)
		documents[i] = rank.Document{Name: tool.Get("name").Str, Titles: []string{tool.Get("title").Str}, Text: tool.Get("description").Str}
	}
	hits := rank.NewIndex(documents).Search(query)
	for _, hit := range hits[:min(limit, len(hits))] {
		best = append(best, candidates[hit.Index])
	}
	return best
}
