package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rank"
)

// A node is a value in a user's file that knows where it is, so that a fault
// can point at it. A node that does not exist points at its parent.
type node struct {
	gjson.Result
	path    string // as shown to the user
	pointer string // the JSON Pointer of the nearest value that exists
}

// A fault is a mistake at a JSON Pointer in a file.
type fault struct {
	pointer string
	message string
}

func (f *fault) Error() string { return f.message }

// fault completes a sentence whose subject is n.
func (n node) fault(format string, args ...any) error {
	subject := n.path
	if subject == "" {
		subject = "the file"
	}
	return &fault{n.pointer, subject + " " + fmt.Sprintf(format, args...)}
}

// child follows a dotted path of keys and indexes.
func (n node) child(path string) node {
	for step := range strings.SplitSeq(path, ".") {
		n = n.member(step, n.Get(step))
	}
	return n
}

func (n node) member(name string, value gjson.Result) node {
	member := node{value, strings.TrimPrefix(n.path+"."+name, "."), n.pointer}
	if value.Exists() {
		member.pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
	}
	return member
}

func (n node) items() []node {
	var items []node
	if n.IsArray() {
		n.ForEach(func(_, value gjson.Result) bool {
			items = append(items, n.member(strconv.Itoa(len(items)), value))
			return true
		})
	}
	return items
}

func (n node) oneOf(allowed ...string) error {
	if slices.Contains(allowed, n.Str) {
		return nil
	}
	return n.fault("must be one of: %s", strings.Join(allowed, ", "))
}

type unknownKeys bool

const (
	refuseUnknown unknownKeys = true
	ignoreUnknown unknownKeys = false
)

// decode unmarshals n into the struct that v points to. It checks the shape
// first, because encoding/json neither says where an unknown key is nor minds a
// key that is repeated or in the wrong case.
func (n node) decode(v any, unknown unknownKeys) error {
	if err := n.checkShape(reflect.TypeOf(v).Elem(), unknown); err != nil {
		return err
	}
	return json.Unmarshal([]byte(n.Raw), v)
}

func (n node) checkShape(t reflect.Type, unknown unknownKeys) error {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]():
	case kind == reflect.Pointer:
		return n.checkShape(t.Elem(), unknown)
	case kind == reflect.String && n.Type != gjson.String:
		return n.fault("must be a string")
	case kind == reflect.Bool && !n.IsBool():
		return n.fault("must be true or false")
	case kind == reflect.Slice && !n.IsArray():
		return n.fault("must be a list")
	case kind == reflect.Slice:
		for _, item := range n.items() {
			if err := item.checkShape(t.Elem(), unknown); err != nil {
				return err
			}
		}
	case kind == reflect.Struct && !n.IsObject():
		return n.fault("must be an object")
	case kind == reflect.Struct:
		return n.checkMembers(t, unknown)
	}
	return nil
}

func (n node) checkMembers(t reflect.Type, unknown unknownKeys) (err error) {
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			types[name] = field.Type
		}
	}
	seen := map[string]bool{}
	n.ForEach(func(key, value gjson.Result) bool {
		member := n.member(key.Str, value)
		switch t, known := types[key.Str]; {
		case seen[key.Str]:
			err = member.fault("is given twice")
		case known && value.Type != gjson.Null:
			err = member.checkShape(t, unknown)
		case !known && unknown == refuseUnknown:
			err = member.fault("is not a known key%s", suggest(key.Str, slices.Sorted(maps.Keys(types))))
		}
		seen[key.Str] = true
		return err == nil
	})
	return err
}

func suggest(key string, known []string) string {
	if near := rank.Nearest(key, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}
