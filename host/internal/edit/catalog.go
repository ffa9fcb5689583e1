package edit

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// AddCatalog checks a catalog file, lists it in the settings, and returns the ids of its services.
func (e Editor) AddCatalog(ctx context.Context, file string) (ids []string, err error) {
	path, err := e.CatalogPath(e.Abs(file))
	if err != nil {
		return nil, err
	}
	alone := catalog.Load([]string{path})
	if problems := alone.Problems(); len(problems) > 0 {
		return nil, failure.New(failure.Usage, "%v", problems[0]).WithHint("Fix that file, and add it again.")
	}
	others := catalog.Load(slices.DeleteFunc(e.CatalogFiles(), func(other string) bool { return filepath.Clean(other) == filepath.Clean(path) }))
	for _, service := range alone.Entries() {
		if !service.Local {
			continue
		}
		if _, taken := others.Lookup(service.ID); taken {
			return nil, failure.New(failure.Usage, "%s: another of your catalog files already has the service %s", path, service.ID)
		}
		ids = append(ids, service.ID)
	}
	return ids, e.updateSources(ctx, func(sources []string) ([]string, error) {
		if slices.ContainsFunc(sources, e.names(path)) {
			return sources, nil
		}
		return append(sources, tilde.Shorten(path)), nil
	})
}

// RemoveCatalog takes a catalog file off the list. The file itself stays.
func (e Editor) RemoveCatalog(ctx context.Context, file string) error {
	path, err := e.CatalogPath(e.Abs(file))
	if err != nil {
		return err
	}
	return e.updateSources(ctx, func(sources []string) ([]string, error) {
		rest := slices.DeleteFunc(slices.Clone(sources), func(source string) bool { return source == file || e.names(path)(source) })
		if len(rest) == len(sources) {
			return nil, failure.New(failure.NotFound, "%s is not one of your catalog files", path).
				WithHint("They are listed under %s in %s.", resolve.CatalogSourcesKey, e.Store.Settings.Path).Suggest(file, sources)
		}
		return rest, nil
	})
}

// names returns a test of whether a source in the settings means path.
func (e Editor) names(path string) func(source string) bool {
	return func(source string) bool {
		named, err := e.CatalogPath(source)
		return err == nil && filepath.Clean(named) == filepath.Clean(path)
	}
}

func (e Editor) updateSources(ctx context.Context, change func([]string) ([]string, error)) error {
	return e.Store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		var before []string
		if raw := doc.Get(resolve.CatalogSourcesKey); raw != nil && json.Unmarshal(raw, &before) != nil {
			return failure.New(failure.InvalidSettings, "%s: %s must be an array of file names", e.Store.Settings.Path, resolve.CatalogSourcesKey)
		}
		after, err := change(before)
		switch {
		case err != nil || slices.Equal(before, after):
			return err
		case len(after) == 0:
			doc.Delete(resolve.CatalogSourcesKey)
			return nil
		}
		return store.Set(doc, after, resolve.CatalogSourcesKey)
	})
}
