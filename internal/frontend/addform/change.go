package addform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/rank"
)

// A Change is what a person asked to be different about a server.
type Change struct {
	// Unset names the fields to remove first, as the settings or the flags spell
	// them. After a dot comes one member of a field, as in "env.LOG_LEVEL".
	Unset []string
	// Set holds the fields to change, and its zero fields change nothing. A map
	// or TLS or Sandbox adds to the server's own. A list replaces it, and so do the
	// arguments of a new command.
	Set host.Server
	// Defaults and Optional apply to the references in env, by the names that
	// the server sees. A name with no reference gets one to the variable of that name.
	Defaults map[string]string
	Optional []string
	// Expand makes templates of the server's URL and arguments, and of the plain values in Set.
	Expand bool
	// Options and AuthOptions get their types from the plugins' schemas.
	Options, AuthOptions []params.Word
}

// Apply makes the change to s. An error is a [*host.Error].
func (c Change) Apply(h *host.Host, s *host.Server) error {
	return usageError("set", c.apply(h, s))
}

func (c Change) apply(h *host.Host, s *host.Server) error {
	for _, field := range c.Unset {
		if err := unset(s, field); err != nil {
			return err
		}
	}
	// A header has one value, whichever way it was given or capitalised before.
	for name := range merged(c.Set.Headers, c.Set.HeadersFromEnv) {
		sameHeader := func(other, _ string) bool { return strings.EqualFold(other, name) }
		maps.DeleteFunc(s.Headers, sameHeader)
		maps.DeleteFunc(s.HeadersFromEnv, sameHeader)
	}
	if c.Set.Command != "" {
		s.Args, s.Expand.Args = nil, nil
	}
	if c.Set.URL != "" {
		s.Expand.URL = false
	}
	overlay(reflect.ValueOf(s).Elem(), reflect.ValueOf(c.Set))
	if c.Expand {
		s.MarkTemplates()
		for name, value := range c.Set.Env {
			if strings.Contains(value.Value, "${") {
				s.Env = merged(s.Env, map[string]host.EnvRef{name: {Expand: value.Value}})
			}
		}
	}
	if c.Set.Type == "" {
		followEndpoint(s)
	}
	for name, text := range c.Defaults {
		ref := host.EnvRef{Env: cmp.Or(s.Env[name].Env, name), Default: &text}
		s.Env = merged(s.Env, map[string]host.EnvRef{name: ref})
	}
	for _, name := range c.Optional {
		ref := host.EnvRef{Env: cmp.Or(s.Env[name].Env, name), Optional: true}
		s.Env = merged(s.Env, map[string]host.EnvRef{name: ref})
	}
	return c.setOptions(h, s)
}

// overlay sets the fields of dst that are not zero in src, by the rules of [Change.Set].
func overlay(dst, src reflect.Value) {
	switch {
	case src.IsZero(): // An empty list is not zero: as an allow-list, it allows nothing.
	case src.Kind() == reflect.Struct:
		for i := range src.NumField() {
			overlay(dst.Field(i), src.Field(i))
		}
	case src.Kind() == reflect.Map && !dst.IsNil():
		for key, value := range src.Seq2() {
			dst.SetMapIndex(key, value)
		}
	case src.Type() == reflect.TypeFor[*host.TLS]() && !dst.IsNil():
		overlay(dst.Elem(), src.Elem())
	case src.Type() == reflect.TypeFor[*host.Sandbox]() && !dst.IsNil():
		addToSandbox(dst.Interface().(*host.Sandbox), src.Interface().(*host.Sandbox))
	default:
		dst.Set(src)
	}
}

// followEndpoint changes the type of a server that has moved between a command and a URL.
func followEndpoint(s *host.Server) {
	switch {
	case s.Type == "stdio" && s.Command == "" && s.URL != "":
		s.Type = "http"
	case (s.Type == "http" || s.Type == "sse") && s.URL == "" && s.Command != "":
		s.Type = "stdio"
	}
}

func merged[V any](old, added map[string]V) map[string]V {
	if len(added) == 0 {
		return old
	}
	all := map[string]V{}
	maps.Copy(all, old)
	maps.Copy(all, added)
	return all
}

// unset removes a field, or one member of it. It works on the server's JSON, so
// that it knows every field by the name that the settings give it.
func unset(s *host.Server, field string) error {
	name, member, hasMember := strings.Cut(settingsName(field), ".")
	known := fieldNames()
	if !slices.Contains(known, name) {
		if near := rank.Nearest(name, known); near != "" {
			return fmt.Errorf("--unset names no field of a server; did you mean %s?", near)
		}
		return fmt.Errorf("--unset takes one of these fields: %s", strings.Join(known, ", "))
	}
	entry, err := json.Marshal(s)
	if err != nil {
		return err
	}
	rest := without(gjson.ParseBytes(entry), name)
	if hasMember {
		value := gjson.GetBytes(entry, name)
		if _, found := value.Map()[member]; !found {
			return fmt.Errorf("%s has no member of the name that --unset gives", name)
		}
		// An empty sandbox still confines.
		if others := without(value, member); len(others.Names()) > 0 || name == "sandbox" {
			rest.Set(name, others.JSON())
		}
	}
	*s = host.Server{}
	return json.Unmarshal(rest.JSON(), s)
}

func without(object gjson.Result, name string) (rest params.Object) {
	for key, value := range object.ForEach {
		if key.Str != name {
			rest.Set(key.Str, json.RawMessage(value.Raw))
		}
	}
	return rest
}

func fieldNames() (names []string) {
	for field := range reflect.TypeFor[host.Server]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// settingsName returns the field that a flag sets, and any other name unchanged.
func settingsName(field string) string {
	name, member, hasMember := strings.Cut(field, ".")
	renamed := map[string]string{
		"transport": "type", "header": "headers", "header-env": "headersFromEnv", "env-value": "env",
		"oauth-scope": "oauthScopes", "option": "options", "auth-option": "authOptions", "root": "roots", "pin": "pinned",
		"client-cert": "tls.clientCert", "client-key": "tls.clientKey", "ca-file": "tls.ca", "tls-server-name": "tls.serverName",
		"allow-read": "sandbox.read", "allow-write": "sandbox.write", "no-network": "sandbox.network",
	}
	name = cmp.Or(renamed[name], name)
	for _, known := range fieldNames() {
		if strings.EqualFold(known, strings.ReplaceAll(name, "-", "")) {
			name = known
		}
	}
	if hasMember {
		return name + "." + member
	}
	return name
}
