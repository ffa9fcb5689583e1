package addform

import (
	"cmp"
	"encoding/json"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
)

func readPlugins(h *host.Host, s *host.Server, c *urfave.Context) error {
	if !c.IsSet("option") && !c.IsSet("auth-option") {
		return nil
	}
	plugins, err := h.Plugins()
	if err != nil {
		return err
	}
	// An unknown plugin has no schema here, and the host names it on saving.
	schema := func(name string) params.Schema {
		for _, plugin := range plugins {
			if plugin.Name == name {
				return params.Parse(plugin.Options)
			}
		}
		return params.Schema{}
	}
	transport, auth := s.Plugins()
	auth = cmp.Or(auth, "oauth") // With none, a mistyped OAuth option is still named.
	return cmp.Or(
		ReadOptions(c, "option", schema(transport), &s.Options),
		ReadOptions(c, "auth-option", schema(auth), &s.AuthOptions),
	)
}

// ReadOptions adds the values of a flag to into, typed by a plugin's schema.
func ReadOptions(c *urfave.Context, flag string, schema params.Schema, into *json.RawMessage) (err error) {
	if !c.IsSet(flag) {
		return nil
	}
	var options params.Object
	if *into != nil {
		if options, err = params.ParseObject(*into); err != nil {
			return fmt.Errorf("the service's options value %w", err)
		}
	}
	for _, text := range c.StringSlice(flag) {
		word, ok := params.ParseWord(text)
		if !ok || word.Form == params.File {
			return fmt.Errorf("--%s takes KEY=VALUE or KEY:=JSON", flag)
		}
		if err := options.Add(schema, word); err != nil {
			return fmt.Errorf("--%s %w", flag, err)
		}
	}
	*into = options.JSON()
	return nil
}
