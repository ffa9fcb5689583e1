package host

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

const catalogSourcesKey = "mcpCatalogSources"

// catalog returns the bundled services and those in the user's files.
func (h *Host) catalog() *catalog.Catalog {
	c := catalog.Load(h.catalogSources())
	for _, problem := range c.Problems() {
		h.warn(problem.Error())
	}
	return c
}

func (h *Host) catalogSources() (paths []string) {
	doc, err := h.settings()
	if err != nil {
		return nil // Whoever needs the settings reports that.
	}
	var named []string
	if raw := doc.Get(catalogSourcesKey); raw != nil && json.Unmarshal(raw, &named) != nil {
		h.warn(catalogSourcesKey + " must be an array of file names; ignoring it")
		named = nil
	}
	for _, name := range named {
		path, err := tilde.Expand(name)
		if err != nil {
			h.warn("catalog file skipped: " + err.Error())
			continue
		}
		// Never the working directory, or a repository could add a service.
		if !filepath.IsAbs(path) {
			path = filepath.Join(h.store.Dir, path)
		}
		paths = append(paths, path)
	}
	implicit := filepath.Join(h.store.Dir, "mcp-services.json")
	if _, err := os.Stat(implicit); err == nil && !slices.Contains(paths, implicit) {
		paths = append(paths, implicit)
	}
	return paths
}

// service returns a catalog entry, or nil. A bundled one costs one small file.
func (h *Host) service(id string) *catalog.Entry {
	if entry, ok := catalog.Bundled(id); ok || len(h.catalogSources()) == 0 {
		return entry
	}
	entry, _ := h.catalog().Lookup(id)
	return entry
}

// Setup is what a service needs from the user before it can be used.
type Setup struct {
	// Kind is developer-app, api-key, tenant-url or stdio-adapter.
	Kind   string
	Reason string
	Fields []SetupField
	// Command completes the setup, once its example values are replaced.
	Command string
}

// A SetupField is one value that [Host.ServerFromService] takes.
type SetupField struct {
	ID, Label, Example string
	// Secret means that the value is the name of a variable.
	Secret   bool
	Optional bool
}

func setupOf(entry *catalog.Entry) *Setup {
	if entry.Setup == nil {
		return nil
	}
	setup := &Setup{Kind: entry.Setup.Kind, Reason: entry.Setup.Reason, Command: setupCommand(entry)}
	for _, f := range entry.Setup.Fields {
		setup.Fields = append(setup.Fields, SetupField{f.ID, f.Label, f.Example, f.Secret, f.Optional})
	}
	return setup
}

func setupCommand(entry *catalog.Entry) string {
	args := []string{"add", entry.ID, "--service", entry.ID}
	for _, field := range entry.Setup.Fields {
		if !field.Optional {
			args = append(args, "--set", field.ID+"="+cmp.Or(field.Example, strings.ToUpper(field.ID)))
		}
	}
	return command(args...)
}

func setupHint(entry *catalog.Entry) string {
	return entry.Setup.Reason + " Run: " + setupCommand(entry)
}

// ServerFromService returns the settings entry for a catalog service, with its
// setup fields set to values. Nothing is saved. If the entry has a Command, show
// it whole and get the user's consent before passing it to [Host.AddServer].
func (h *Host) ServerFromService(id string, values map[string]string) (Server, error) {
	var s Server
	entry := h.service(id)
	if entry == nil {
		return s, h.public(h.unknownService(id))
	}
	filled, err := entry.Fill(values)
	if err != nil {
		e := errorf(CodeUsage, "%v", err)
		if entry.Setup != nil {
			e.Hint = setupHint(entry)
		}
		return s, h.public(e)
	}
	s.setPlan(planOf(filled))
	return s, nil
}

func (h *Host) unknownService(id string) error {
	return errorf(CodeNotFound, "there is no service %q", id).
		hint(`Run "%s" to search for it.`, command("catalog", id)).suggest(id, h.serviceIDs())
}

func (h *Host) serviceIDs() (ids []string) {
	for _, entry := range h.catalog().Entries() {
		ids = append(ids, entry.ID)
	}
	return ids
}
