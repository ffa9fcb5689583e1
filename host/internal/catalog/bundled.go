package catalog

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	catalogdata "github.com/prime-mcp/prime/catalog-data"
)

var parsedBundled sync.Map // id to *Entry

// Bundled returns the bundled service with this id. It parses that one file,
// so resolving a name never pays for the whole catalog.
func Bundled(id string) (*Entry, bool) {
	if e, ok := parsedBundled.Load(id); ok {
		return e.(*Entry), true
	}
	data, err := catalogdata.Services.ReadFile("services/" + id + ".json")
	if err != nil {
		return nil, false
	}
	parsed := new(Entry)
	if err := json.Unmarshal(data, parsed); err != nil {
		panic(fmt.Sprintf("the bundled service %s is malformed: %v", id, err))
	}
	e, _ := parsedBundled.LoadOrStore(id, parsed)
	return e.(*Entry), true
}

func bundledEntries() []*Entry {
	files, _ := fs.ReadDir(catalogdata.Services, "services") // embedded, so it is there
	entries := make([]*Entry, len(files))
	for i, file := range files {
		entries[i], _ = Bundled(strings.TrimSuffix(file.Name(), ".json"))
	}
	return entries
}
