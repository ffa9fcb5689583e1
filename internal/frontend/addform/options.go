package addform

import (
	"cmp"
	"encoding/json"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
)

func (c Change) setOptions(h *host.Host, s *host.Server) error {
	if len(c.Options)+len(c.AuthOptions) == 0 {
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
	transport, auth := s.TransportPlugin(), s.AuthPlugin()
	auth = cmp.Or(auth, "oauth") // So that a mistyped OAuth option is named even without --oauth.
	return cmp.Or(
		addOptions("option", c.Options, schema(transport), &s.Options),
		addOptions("auth-option", c.AuthOptions, schema(auth), &s.AuthOptions),
	)
}

// ReadOptions adds the values of a flag to into, typed by a plugin's schema.
func ReadOptions(c *urfave.Context, flag string, schema params.Schema, into *json.RawMessage) error {
	words, err := optionWords(c, flag)
	if err != nil {
		return err
	}
	return addOptions(flag, words, schema, into)
}

func optionWords(c *urfave.Context, flag string) (words []params.Word, err error) {
	for _, text := range c.StringSlice(flag) {
		word, ok := params.ParseWord(text)
		if !ok || word.Form == params.File {
			return nil, fmt.Errorf("--%s takes KEY=VALUE or KEY:=JSON", flag)
		}
		words = append(words, word)
	}
	return words, nil
}

func addOptions(flag string, words []params.Word, schema params.Schema, into *json.RawMessage) (err error) {
	if len(words) == 0 {
		return nil
	}
	var options params.Object
	if *into != nil {
		if options, err = params.ParseObject(*into); err != nil {
			return fmt.Errorf("the value that --%s would add to %w", flag, err)
		}
	}
	for _, word := range words {
		if err := options.Add(schema, word); err != nil {
			return fmt.Errorf("--%s %w", flag, err)
		}
	}
	*into = options.JSON()
	return nil
}
