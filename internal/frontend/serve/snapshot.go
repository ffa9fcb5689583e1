package serve

import (
	"bytes"
	"slices"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A snapshot is what the served connections offer at one moment. It never changes.
type snapshot struct {
	made time.Time
	// listings hold only the tools that the policy and --read-only allow.
	listings []*host.Listing
	// apps are the listings of the connections that have an MCP App, with the tools of its pages.
	apps []*host.Listing
	// missing are the usable connections that have no listing.
	missing []string
	// err is why the settings could not be read.
	err error
}

func (s *snapshot) listing(id string) *host.Listing {
	for _, listing := range s.listings {
		if listing.Connection == id {
			return listing
		}
	}
	return nil
}

func (s *snapshot) tool(id, name string) host.Tool { return findTool(s.listing(id), name) }

// findTool returns nil if listing is nil or lacks the tool.
func findTool(listing *host.Listing, name string) host.Tool {
	if listing == nil {
		return nil
	}
	for _, tool := range listing.Tools {
		if tool.Name() == name {
			return tool
		}
	}
	return nil
}

func (s *snapshot) toolCount() int {
	count := 0
	for _, listing := range s.listings {
		count += len(listing.Tools)
	}
	return count
}

// providers returns the connections that may have prompts or resources, as list says.
func (s *snapshot) providers(list string) []string {
	var ids []string
	for _, listing := range s.listings {
		if listing.Info == nil || rawjson.View(listing.Info.Capabilities).Get(list).IsObject() {
			ids = append(ids, listing.Connection)
		}
	}
	return ids
}

func (s *snapshot) hasSameProviders(other *snapshot, list string) bool {
	return slices.Equal(s.providers(list), other.providers(list))
}

func (s *snapshot) hasSameTools(other *snapshot) bool {
	return slices.EqualFunc(s.listings, other.listings, func(a, b *host.Listing) bool {
		return a.Connection == b.Connection && sameItems(a.Tools, b.Tools)
	})
}

func sameItems[T ~[]byte](a, b []T) bool {
	return slices.EqualFunc(a, b, func(a, b T) bool { return bytes.Equal(a, b) })
}
