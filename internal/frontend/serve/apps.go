package serve

import (
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// An MCP App is a page that a tool names, and that the client shows. The page knows
// its server's tools by their own names, and need not be in the list of resources.

// appsExtension is declared by a client that shows such pages.
const appsExtension = "io.modelcontextprotocol/ui"

// pageOf returns the URI of a tool's page, or "". The second key is the extension's earlier one.
func pageOf(tool host.Tool) string {
	meta := rawjson.View(tool).Get("_meta")
	if uri := meta.Get("ui.resourceUri").Str; uri != "" {
		return uri
	}
	return meta.Get("ui/resourceUri").Str
}

func isApp(listing *host.Listing) bool {
	return slices.ContainsFunc(listing.Tools, func(tool host.Tool) bool { return pageOf(tool) != "" || !tool.IsForModels() })
}

// appsWith returns the connections with an app that have a tool that matches.
func (s *snapshot) appsWith(matches func(host.Tool) bool) (ids []string) {
	for _, listing := range s.apps {
		if slices.ContainsFunc(listing.Tools, matches) {
			ids = append(ids, listing.Connection)
		}
	}
	return ids
}

func (s *snapshot) appsWithTool(name string) []string {
	return s.appsWith(func(tool host.Tool) bool { return tool.Name() == name })
}

// isForPagesOnly reports whether a tool is one that no model is to use.
func (s *snapshot) isForPagesOnly(connection, name string) bool {
	return slices.Contains(s.appsWith(func(tool host.Tool) bool { return tool.Name() == name && !tool.IsForModels() }), connection)
}

// appsWithPage returns the connections that name a page, or failing that all that could have it.
func (s *snapshot) appsWithPage(uri string) []string {
	if !strings.HasPrefix(uri, "ui://") {
		return nil
	}
	if ids := s.appsWith(func(tool host.Tool) bool { return pageOf(tool) == uri }); ids != nil {
		return ids
	}
	return s.appsWith(func(host.Tool) bool { return true })
}
