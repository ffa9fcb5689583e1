package resolve

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
)

// ServersKey is the member of settings.json that holds the entries.
const ServersKey = "mcpServers"

// Reserved reports whether id always means the catalog's service, whatever the settings say.
func Reserved(id string) bool { return id == "linear" || id == "notion" }

// ReservedURL returns the endpoint of a reserved id.
func ReservedURL(id string) string {
	service, _ := catalog.Bundled(id)
	return PlanOf(service).URL()
}

// parsedSettings keeps the entries that have been read, until the file changes.
type parsedSettings struct {
	doc     *jsonfile.Document
	err     error
	entries sync.Map // id to *parsedEntry
}

type parsedEntry struct {
	Entry
	err error
	// warning says which part of the entry is ignored, if any is.
	warning string
	// wiring is kept only if every plugin is built in, and so cannot change.
	wiring *Wiring
}

func (p *parsedEntry) isServer() bool { return p != nil && p.IsServer() }

// Settings returns the content of settings.json.
func (v *View) Settings() (*jsonfile.Document, error) {
	parsed, err := v.parsedSettings()
	if err != nil {
		return nil, err
	}
	return parsed.doc, nil
}

func (v *View) parsedSettings() (*parsedSettings, error) {
	doc, err := v.Files.Read(v.Store.Settings)
	if err != nil {
		return nil, err
	}
	if v.Owner != "" && len(doc.Keys()) == 0 {
		// An emptied file would put the user's servers in the place of the project's.
		if info, err := os.Stat(v.Store.Settings.Path); err == nil && info.Size() == 0 {
			return nil, failure.New(failure.InvalidSettings, "%s: the file is empty", v.Store.Settings.Path).
				WithRemedy(failure.EditSettings, "Restore that file, or delete it to have no servers in this project.")
		}
	}
	parsed := v.settings.Load()
	if parsed == nil || parsed.doc != doc {
		parsed = &parsedSettings{doc: doc}
		if len(doc.Keys(ServersKey)) == 0 && !slices.Contains([]string{"", "{}", "null"}, string(doc.Get(ServersKey))) {
			parsed.err = failure.New(failure.InvalidSettings, "%s: %s must be a JSON object", v.Store.Settings.Path, ServersKey)
		}
		v.settings.Store(parsed)
	}
	return parsed, parsed.err
}

// entry returns the entry of that id, or nil.
func (v *View) entry(settings *parsedSettings, id string) *parsedEntry {
	cached, ok := settings.entries.Load(id)
	if !ok {
		raw := settings.doc.Get(ServersKey, id)
		if raw == nil {
			return nil
		}
		cached, _ = settings.entries.LoadOrStore(id, v.parseEntry(id, raw))
	}
	p := cached.(*parsedEntry)
	if p.warning != "" {
		v.Warn(p.warning)
	}
	return p
}

func (v *View) parseEntry(id string, raw json.RawMessage) *parsedEntry {
	p := &parsedEntry{}
	narrowing, others := splitNarrowing(raw)
	if Reserved(id) {
		p.Entry, p.err = ParseEntry(narrowing)
		// Prime Agent needs the entry to spell the service out, which changes nothing.
		spelled := map[string]string{"type": "http", "url": ReservedURL(id), "oauth": "true"}
		others = slices.DeleteFunc(others, func(field string) bool {
			want, ok := spelled[field]
			return ok && gjson.GetBytes(raw, field).String() == want
		})
		if len(others) > 0 {
			p.warning = id + " is a reserved name: its entry can only set enabled, keepAlive, tool filters and timeouts, and the rest is ignored"
		}
		return p
	}

	p.Entry, p.err = ParseEntry(raw)
	if p.err != nil {
		return p
	}
	if unknown := unknownFields(raw); len(unknown) > 0 {
		p.warning = fmt.Sprintf("%s: ignoring unknown settings: %s", id, strings.Join(unknown, ", "))
	} else if !p.IsServer() && len(others) > 0 {
		p.warning = fmt.Sprintf("%s: ignoring %s, as an entry with no url or command can only set enabled, keepAlive, tool filters and timeouts", id, failure.List(others))
	}
	if p.IsServer() {
		if w, err := v.wireEntry(&p.Entry); err == nil && w.AllBuiltin() {
			p.wiring = &w
		}
	}
	return p
}

// splitNarrowing returns an entry with its [NarrowingFields] alone, and the names of the rest.
func splitNarrowing(raw json.RawMessage) (narrowing json.RawMessage, others []string) {
	kept := map[string]json.RawMessage{}
	for key, value := range gjson.ParseBytes(raw).ForEach {
		if slices.Contains(NarrowingFields, FieldNamed(key.Str)) {
			kept[key.Str] = json.RawMessage(value.Raw)
		} else {
			others = append(others, key.Str)
		}
	}
	return Marshal(kept), others
}

// IDs returns every id that has an entry, a record or a grant, sorted.
func (v *View) IDs() ([]string, error) {
	doc, err := v.Settings()
	if err != nil {
		return nil, err
	}
	recorded, err := v.Store.RecordIDs()
	if err != nil {
		return nil, err
	}
	granted, err := v.Store.GrantIDs()
	ids := slices.Concat(doc.Keys(ServersKey), recorded, granted)
	slices.Sort(ids)
	return slices.Compact(ids), err
}
