package catalog

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	catalogdata "github.com/prime-mcp/prime/catalog-data"
)

func compileSchema(t *testing.T, raw []byte) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func validate(schema *jsonschema.Resolved, raw []byte) error {
	var value any = map[string]any{}
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &value); err != nil {
			return err
		}
	}
	return schema.Validate(value)
}

func entrySchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	raw, err := os.ReadFile("../../../catalog-data/schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return compileSchema(t, raw)
}

// fillWithExamples fills e's required fields, and optionally the others too.
func fillWithExamples(t *testing.T, e *Entry, optionalToo bool) *Entry {
	t.Helper()
	values := map[string]string{}
	if e.Setup != nil {
		for _, field := range e.Setup.Fields {
			if optionalToo || !field.Optional {
				values[field.ID] = field.Example
			}
		}
	}
	filled, err := e.Fill(values)
	if err != nil {
		t.Fatal(err)
	}
	return filled
}

func TestBundledFilesFitTheSchema(t *testing.T) {
	schema := entrySchema(t)
	paths, _ := fs.Glob(catalogdata.Services, "services/*")
	if len(paths) < 291 {
		t.Errorf("only %d services are bundled", len(paths))
	}
	for _, path := range paths {
		raw, _ := catalogdata.Services.ReadFile(path)
		if err := validate(schema, raw); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		root := node{Result: gjson.ParseBytes(raw)}
		if e, err := decodeEntry(root); err != nil {
			t.Errorf("%s: %v", path, err)
		} else if path != "services/"+e.ID+".json" {
			t.Errorf("%s has the id %q", path, e.ID)
		}
	}
	if validate(schema, []byte(edit(t, nativeSample, `"label"`, `"name"`))) == nil {
		t.Error("the schema accepts an entry without a label")
	}
}

func TestBundledServicesFollowTheRules(t *testing.T) {
	placeholder := regexp.MustCompile(`\{[\w-]+\}`)
	for _, e := range bundledEntries() {
		filled := fillWithExamples(t, e, true)
		options, _ := json.Marshal([]any{filled.Transport, filled.Auth, filled.Headers})
		isCommand := e.Transport.Plugin == stdioPlugin
		endpoint, err := sampleEndpoint(filled)
		for rule, holds := range map[string]bool{
			"has a description of one short sentence": len(e.Description) <= 80 && strings.HasSuffix(e.Description, "."),
			"has a category, keywords and sources":    e.Category != "" && len(e.Keywords) >= 3 && len(e.Sources) > 0,
			"is verified only if linear or notion":    e.Verified == (e.ID == "linear" || e.ID == "notion"),
			"asks for no scope":                       e.Auth == nil || !gjson.GetBytes(e.Auth.Options, "scopes").Exists(),
			"declares every placeholder":              !placeholder.Match(options),
			"has a command confirmed first":           isCommand == (e.Setup != nil && e.Setup.Kind == StdioAdapter),
			"has fields that complete its setup":      isCommand || e.Setup == nil || len(e.Setup.Fields) > 0,
			"has a public endpoint":                   isCommand || err == nil && isPublic(endpoint),
		} {
			if !holds {
				t.Errorf("%s breaks the rule that a service %s", e.ID, rule)
			}
		}
	}
}

func TestBundledServicesHaveNoDuplicates(t *testing.T) {
	owners := map[string]string{}
	for _, e := range bundledEntries() {
		claims := []string{"name " + e.ID, "label " + e.Label, "description " + e.Description}
		for _, alias := range e.Aliases {
			claims = append(claims, "name "+alias)
		}
		// Two services may share the template https://{host}/mcp, but not their examples.
		options := fillWithExamples(t, e, true).Transport.Options
		endpoint := strings.TrimSuffix(gjson.GetBytes(options, "url").Str, "/")
		if endpoint == "" {
			endpoint = string(options)
		}
		for _, claim := range slices.Concat(claims, []string{"endpoint " + endpoint}) {
			claim = strings.ToLower(claim)
			if owner, taken := owners[claim]; taken {
				t.Errorf("%s and %s share the %s", owner, e.ID, claim)
			}
			owners[claim] = e.ID
		}
	}
}

func TestBundledLooksUpOneFile(t *testing.T) {
	notion, _ := Bundled("notion")
	if loaded, _ := Load(nil).Lookup("notion"); loaded != notion || notion.Label != "Notion" {
		t.Errorf("Bundled gave %+v and Load gave %+v", notion, loaded)
	}
	for _, id := range []string{"", "Notion", "../schema", "./notion", "absent"} {
		if _, ok := Bundled(id); ok {
			t.Errorf("Bundled(%q) succeeded", id)
		}
	}
}
