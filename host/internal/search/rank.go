package search

import (
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rank"
)

// A Scope is one listing to search, under the policy that applies to it.
type Scope struct {
	Connection string
	Listing    *listings.Listing
	Policy     resolve.Policy
}

// A Match is a tool that matches a query.
type Match struct {
	Connection string
	Definition json.RawMessage
}

// Rank returns at most limit tools that match query and that their policies allow, best first.
func Rank(query string, scopes []Scope, limit int) (matches []Match) {
	sets := make([]*rank.ToolSet, len(scopes))
	_ = inParallel(len(scopes), func(i int) error {
		sets[i] = scopes[i].Listing.ToolSet(scopes[i].Connection)
		return nil
	})
	for _, hit := range rank.SearchTools(query, sets) {
		if len(matches) >= limit {
			break
		}
		scope := &scopes[hit.Set]
		if tool := scope.Listing.Tools[hit.Tool]; scope.Policy.Allows(tool.Name, tool.Definition) && listings.IsForModels(tool.Definition) {
			matches = append(matches, Match{scope.Connection, tool.Definition})
		}
	}
	return matches
}
