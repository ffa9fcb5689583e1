package resolve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/sdk"
)

// CatalogSourcesKey is the member of settings.json that lists the user's catalog files.
const CatalogSourcesKey = "mcpCatalogSources"

// Catalog returns the bundled services and those in the user's files.
func (v *View) Catalog() *catalog.Catalog {
	if loaded := v.catalog.Load(); loaded != nil {
		return loaded
	}
	loaded := catalog.Load(v.CatalogFiles())
	for _, problem := range loaded.Problems() {
		v.Warn(problem.Error())
	}
	v.catalog.Store(loaded)
	return loaded
}

// CatalogFiles returns the paths of the user's catalog files.
func (v *View) CatalogFiles() (paths []string) {
	v = v.User()
	doc, err := v.Settings()
	if err != nil {
		return nil // Whoever needs the settings reports that.
	}
	var sources []string
	if raw := doc.Get(CatalogSourcesKey); raw != nil && json.Unmarshal(raw, &sources) != nil {
		v.Warn(CatalogSourcesKey + " must be an array of file names; ignoring it")
		sources = nil
	}
	for _, source := range sources {
		path, err := v.CatalogPath(source)
		if err != nil {
			v.Warn("catalog file skipped: " + err.Error())
			continue
		}
		paths = append(paths, path)
	}
	implicit := filepath.Join(v.Store.Dir, "mcp-services.json")
	if _, err := os.Stat(implicit); err == nil && !slices.Contains(paths, implicit) {
		paths = append(paths, implicit)
	}
	return paths
}

// CatalogPath returns the file that a member of mcpCatalogSources names. It is
// never relative to the working directory, or a repository could add a service.
func (r *Resolver) CatalogPath(source string) (string, error) {
	path, err := tilde.Expand(source)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	return filepath.Join(r.Store.Dir, path), nil
}

// Service returns a catalog entry, or nil. A bundled one costs one small file.
func (v *View) Service(id string) *catalog.Entry {
	service, bundled := catalog.Bundled(id)
	if bundled || len(v.CatalogFiles()) == 0 {
		return service
	}
	service, _ = v.Catalog().Lookup(id)
	return service
}

// UnknownService is the error for an id that the catalog lacks.
func (v *View) UnknownService(id string) error {
	return failure.New(failure.NotFound, "there is no service %q", id).
		WithHint(`Run "%s" to search for it.`, program.Command("catalog", id)).
		Suggest(id, v.serviceIDs())
}

func (v *View) serviceIDs() (ids []string) {
	for _, service := range v.Catalog().Entries() {
		ids = append(ids, service.ID)
	}
	return ids
}

// SetupCommand returns the command that completes a service's setup, with example values.
func SetupCommand(service *catalog.Entry) string {
	args := []string{"add", service.ID, "--service", service.ID}
	for _, field := range service.Setup.Fields {
		if !field.Optional {
			args = append(args, "--set", field.ID+"="+cmp.Or(field.Example, strings.ToUpper(field.ID)))
		}
	}
	return program.Command(args...)
}

// SetupHint says what a service needs, and how to supply it.
func SetupHint(service *catalog.Entry) string {
	return service.Setup.Reason + " Run: " + SetupCommand(service)
}

// A MissingPlugin is one that a service needs and that is not installed.
type MissingPlugin struct {
	// Reason names the plugin and its source, and Command installs it.
	Reason, Command string
}

// MissingPlugin returns the first plugin that service needs in vain, or nil.
func (v *View) MissingPlugin(service *catalog.Entry) *MissingPlugin {
	if !service.Local {
		return nil // Bundled services use built-in plugins.
	}
	for _, b := range []*catalog.Binding{&service.Transport, service.Auth} {
		if b == nil {
			continue
		}
		if _, found, err := v.Plugins.Find(b.Plugin); found || err != nil {
			continue
		}
		kind := sdk.KindTransport
		if b == service.Auth {
			kind = sdk.KindAuth
		}
		missing := &MissingPlugin{Reason: fmt.Sprintf("There is no %s plugin %q.", kind, b.Plugin)}
		if b.Source != "" {
			missing.Reason = fmt.Sprintf("There is no %s plugin %q; get it from %s first.", kind, b.Plugin, b.Source)
		}
		args := []string{"plugin", "install", "PATH"}
		if b.SHA256 != "" {
			args = append(args, "--sha256", b.SHA256)
		}
		missing.Command = program.Command(args...)
		return missing
	}
	return nil
}

// Hint is the reason and the command in one line.
func (m *MissingPlugin) Hint() string { return m.Reason + " Run: " + m.Command }

// Failure is the error for using the service as connection id.
func (m *MissingPlugin) Failure(id string) *failure.Error {
	return failure.New(failure.InvalidSettings, "%s requires setup: %s", id, m.Reason).About(id, failure.StepPlugins).
		WithRemedy(failure.InstallPlugin, "Run: %s", m.Command)
}
