package launch

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/sdk"
)

const noOptions = `{"type": "object", "additionalProperties": false}`

// ValidateSchema checks that the plugin's option schema can be used.
func ValidateSchema(p sdk.Info) error {
	_, err := optionSchema(p)
	return err
}

func optionSchema(p sdk.Info) (*jsonschema.Resolved, error) {
	text := p.Options
	if len(text) == 0 {
		text = []byte(noOptions)
	}
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	err := json.Unmarshal(text, &schema)
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("plugin %s has a bad option schema: %w", p.Name, err)
	}
	return resolved, nil
}

// ValidateOptions checks options against the plugin's schema. An error names the field.
func ValidateOptions(p sdk.Info, options json.RawMessage) error {
	resolved, err := optionSchema(p)
	if err != nil {
		return err
	}
	fields := map[string]any{}
	if len(options) > 0 && json.Unmarshal(options, &fields) != nil {
		return fmt.Errorf("the options of plugin %s must be a JSON object", p.Name)
	}
	err = resolved.Validate(fields)
	if err == nil {
		return nil
	}

	schema := resolved.Schema()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if schema.Properties[name] == nil && strings.Contains(err.Error(), "additional properties") {
			known := slices.Sorted(maps.Keys(schema.Properties))
			if len(known) == 0 {
				return fmt.Errorf("plugin %s has no option %q: it takes none", p.Name, name)
			}
			return fmt.Errorf("plugin %s has no option %q: it takes %s", p.Name, name, strings.Join(known, ", "))
		}
	}
	for _, name := range schema.Required {
		if _, ok := fields[name]; !ok {
			return fmt.Errorf("plugin %s needs the option %q", p.Name, name)
		}
	}
	cause := strings.NewReplacer("validating root: ", "", "validating /properties/", "option ").Replace(err.Error())
	return fmt.Errorf("plugin %s: %s", p.Name, cause)
}

// A Reference is an option that names an environment variable.
type Reference struct{ Field, Variable string }

// References returns the options that the plugin's schema marks x-secret.
func References(p sdk.Info, options json.RawMessage) []Reference {
	return references(gjson.ParseBytes(p.Options), gjson.ParseBytes(options), "")
}

func references(schema, value gjson.Result, field string) (found []Reference) {
	if schema.Get("x-secret").Bool() && value.Exists() {
		return []Reference{{field, value.String()}}
	}
	if (!value.IsObject() && !value.IsArray()) || !schema.IsObject() {
		return nil
	}
	for key, member := range value.ForEach {
		inner := schema.Get("items")
		if value.IsObject() {
			inner = schema.Get("properties." + gjson.Escape(key.Str))
			if !inner.Exists() {
				inner = schema.Get("additionalProperties")
			}
		}
		found = append(found, references(inner, member, strings.TrimPrefix(field+"."+key.String(), "."))...)
	}
	return found
}

// Variables returns all that a plugin may see of its caller's environment,
// besides the ambient part: what it asks for, and what its options refer to.
func Variables(p sdk.Info, references []Reference, getenv func(string) string) map[string]string {
	if len(references)+len(p.Variables) == 0 {
		return nil
	}
	values := map[string]string{}
	for _, name := range p.Variables {
		if value := getenv(name); value != "" {
			values[name] = value
		}
	}
	for _, ref := range references {
		values[ref.Variable] = getenv(ref.Variable)
	}
	return values
}
