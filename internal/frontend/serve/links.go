package serve

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// maxLinks bounds the memory of links. Past it, the older half is forgotten.
const maxLinks = 10_000

// links remembers which connections' results linked to a URI. A server need not
// list such a resource, so nothing else says whose it is.
type links struct {
	mu           sync.Mutex
	newer, older map[string][]string
}

// note remembers the links among the content blocks at a path of a result.
func (l *links) note(connection string, result []byte, path string) {
	if !bytes.Contains(result, []byte(`"resource`)) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, link := range rawjson.View(result).Get(path).ForEach {
		if link.Get("type").Str == "resource" {
			link = link.Get("resource")
		} else if link.Get("type").Str != "resource_link" {
			continue
		}
		if l.newer == nil || len(l.newer) >= maxLinks/2 {
			l.older, l.newer = l.newer, map[string][]string{}
		}
		uri := strings.Clone(link.Get("uri").Str) // A view would keep the whole result alive.
		linkers := l.lookUp(uri)
		if !slices.Contains(linkers, connection) {
			linkers = append(slices.Clip(linkers), connection)
		}
		l.newer[uri] = linkers
	}
}

func (l *links) to(uri string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lookUp(uri)
}

func (l *links) lookUp(uri string) []string {
	if linkers, ok := l.newer[uri]; ok {
		return linkers
	}
	return l.older[uri]
}
