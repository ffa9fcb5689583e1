package resolve

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// FieldNamed returns the field that a member of an entry sets. Fields are read in
// any case. People also write other clients' words for a restriction by hand, and
// to ignore one would lift it.
func FieldNamed(member string) string {
	switch strings.ToLower(member) {
	case "disabled":
		return "enabled"
	case "excludetools", "disabled_tools", "blockedtools":
		return "disabledTools"
	case "includetools", "enabled_tools", "allowedtools":
		return "enabledTools"
	}
	if i := slices.IndexFunc(NarrowingFields, func(field string) bool { return strings.EqualFold(field, member) }); i >= 0 {
		return NarrowingFields[i]
	}
	return member
}

// IsSynonym reports whether a member is another client's word for one of an entry's fields.
func IsSynonym(member string) bool { return !strings.EqualFold(FieldNamed(member), member) }

// readSynonyms narrows e by each such member of raw.
func (e *Entry) readSynonyms(raw json.RawMessage) error {
	for name, value := range gjson.ParseBytes(raw).ForEach {
		if !IsSynonym(name.Str) || value.Type == gjson.Null {
			continue
		}
		var tools []string
		switch field := FieldNamed(name.Str); {
		case field == "enabled" && !value.IsBool():
			return fmt.Errorf("%s must be true or false", name.Str)
		case field == "enabled":
			e.narrow(Entry{Enabled: new(!value.Bool())})
		case json.Unmarshal([]byte(value.Raw), &tools) != nil:
			return fmt.Errorf("%s must be an array of strings", name.Str)
		case field == "enabledTools":
			e.narrow(Entry{EnabledTools: tools})
		default:
			e.narrow(Entry{DisabledTools: tools})
		}
	}
	return nil
}
