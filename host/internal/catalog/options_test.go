package catalog

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/prime-mcp/prime/plugins/builtin"
	"github.com/prime-mcp/prime/sdk"
)

func TestBundledOptionsFitTheirPlugins(t *testing.T) {
	type plugin struct {
		kind sdk.Kind
		name string
	}
	schemas := map[plugin]*jsonschema.Resolved{}
	for _, info := range builtin.Infos() {
		schemas[plugin{info.Kind, info.Name}] = compileSchema(t, info.Options)
	}
	check := func(id string, p plugin, options json.RawMessage) {
		if schema, ok := schemas[p]; !ok {
			t.Errorf("%s: there is no built-in %s plugin %q", id, p.kind, p.name)
		} else if err := validate(schema, options); err != nil {
			t.Errorf("%s: options of %s: %v", id, p.name, err)
		}
	}

	// Prime Agent's format is the only source of scopes, so it is checked here too.
	withScopes := loadBirch(t, edit(t, agentSample, `"oauth"`, `"oauth", "reviewedScopes": ["read"]`))
	for _, template := range append(bundledEntries(), withScopes) {
		for _, optionalToo := range []bool{false, true} {
			e := fillWithExamples(t, template, optionalToo)
			check(e.ID, plugin{sdk.KindTransport, e.Transport.Plugin}, e.Transport.Options)
			if e.Auth != nil {
				check(e.ID, plugin{sdk.KindAuth, e.Auth.Plugin}, e.Auth.Options)
			}
			if e.Headers != nil {
				check(e.ID, plugin{sdk.KindAuth, "headers"}, e.Headers)
			}
		}
	}
}
