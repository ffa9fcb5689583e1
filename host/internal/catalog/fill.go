package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// Fill returns a copy of e that is ready to connect: Setup is nil, and each
// {field} in its options is replaced by its value. An option that mentions an
// unset optional field is dropped. Errors name fields and never quote a value.
func (e *Entry) Fill(values map[string]string) (*Entry, error) {
	var fields []Field
	if e.Setup != nil {
		fields = e.Setup.Fields
	}
	f := &filler{values: map[string]string{}}
	for _, field := range fields {
		f.values[field.ID] = strings.TrimSpace(values[field.ID])
	}
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if _, known := f.values[id]; !known {
			return nil, unknownField(e.ID, id, fields)
		}
	}
	var missing []string
	for _, field := range fields {
		if value := f.values[field.ID]; value != "" {
			f.check(field.ID, field.checkValue(value))
		} else if !field.Optional {
			missing = append(missing, fmt.Sprintf("%s (%s)", field.ID, field.Label))
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s needs a value for %s", e.ID, strings.Join(missing, ", "))
	}

	filled := *e
	filled.Setup = nil
	filled.Transport.Options = f.options(e.Transport.Options)
	filled.Headers = f.options(e.Headers)
	if e.Auth != nil {
		auth := *e.Auth
		auth.Options = f.options(auth.Options)
		filled.Auth = &auth
	}
	if e.Sandbox != nil {
		filled.Sandbox = &Sandbox{Read: f.paths(e.Sandbox.Read), Write: f.paths(e.Sandbox.Write)}
	}
	if f.err != nil {
		return nil, fmt.Errorf("%s: %w", e.ID, f.err)
	}
	return &filled, nil
}

func unknownField(service, id string, fields []Field) error {
	if len(fields) == 0 {
		return fmt.Errorf("%s has no field %q: it takes none", service, id)
	}
	ids := make([]string, len(fields))
	for i, field := range fields {
		ids[i] = field.ID
	}
	return fmt.Errorf("%s has no field %q: it takes %s", service, id, strings.Join(ids, ", "))
}

func (f Field) checkValue(value string) error {
	if f.Secret && (!secret.IsVariableName(value) || secret.LooksLikeValue(value)) {
		return errors.New("takes the name of an environment variable that holds the secret, not the secret itself")
	}
	if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return errors.New("must be one line of text")
	}
	return nil
}

// A filler substitutes values into options and keeps the first error.
type filler struct {
	values map[string]string // by field id; "" for an unset optional field
	err    error
}

func (f *filler) check(id string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("the field %s %w", id, err)
	}
}

func (f *filler) options(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	if filled, keep := f.value("", gjson.ParseBytes(raw)); keep {
		return json.RawMessage(filled)
	}
	return nil
}

func (f *filler) paths(templates []string) (paths []string) {
	for _, template := range templates {
		if path, keep := f.text("sandbox", template); keep {
			paths = append(paths, path)
		}
	}
	return paths
}

// value rewrites the JSON value of one option, keeping key order and digits.
// A container goes when everything in it was dropped.
func (f *filler) value(option string, v gjson.Result) (raw string, keep bool) {
	if v.Type == gjson.String {
		text, keep := f.text(option, v.Str)
		return string(plainjson.Quote(text)), keep
	}
	if v.Type != gjson.JSON {
		return v.Raw, true
	}
	var members []string
	dropped := false
	v.ForEach(func(key, member gjson.Result) bool {
		name, prefix := option, ""
		if v.IsObject() {
			name, prefix = key.Str, key.Raw+":"
		}
		if raw, keep := f.value(name, member); keep {
			members = append(members, prefix+raw)
		} else {
			dropped = true
		}
		return true
	})
	keep = len(members) > 0 || !dropped
	if v.IsObject() {
		return "{" + strings.Join(members, ",") + "}", keep
	}
	return "[" + strings.Join(members, ",") + "]", keep
}

// text fills one string in a single pass, so a value is never read as a
// placeholder. Braces around anything but a field's id stay as they are.
func (f *filler) text(option, template string) (text string, keep bool) {
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		if template[i] == '{' {
			id, after, closed := strings.Cut(template[i+1:], "}")
			if value, isField := f.values[id]; closed && isField {
				if value == "" {
					return "", false
				}
				value, err := slot{option, template[:i], after}.fit(value)
				f.check(id, err)
				out.WriteString(value)
				i += len(id) + 1
				continue
			}
		}
		out.WriteByte(template[i])
	}
	return out.String(), true
}
