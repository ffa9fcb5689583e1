package clients

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A Shape is how a client writes its servers.
type Shape struct {
	// Section is the top-level member that holds them.
	Section string
	// StdioType and HTTPType are the values of "type", if it has one.
	StdioType, HTTPType string
	// URLField is empty if the client cannot send a token.
	URLField string
	// Reference is the format in which a value names a variable.
	Reference string
}

// A Launch is how a client is to start a server.
type Launch struct {
	Words []string
	// Env holds plain values, and Forward names variables of the client's own environment.
	Env     map[string]string
	Forward []string
}

// StdioEntry returns the entry with which c starts a server.
func (c Client) StdioEntry(l Launch) rawjson.Object {
	switch c.Name {
	case Codex:
		return entry("command", l.Words[0], "args", l.Words[1:], "env_vars", l.Forward, "env", l.Env)
	case Goose:
		return entry("type", c.StdioType, "cmd", l.Words[0], "args", l.Words[1:], "envs", l.Env)
	case OpenCode:
		return entry("type", c.StdioType, "command", l.Words, "environment", l.Env, "enabled", true)
	}
	env := maps.Clone(l.Env)
	for _, name := range l.Forward {
		env[name] = fmt.Sprintf(c.Reference, name)
	}
	return entry("type", c.StdioType, "command", l.Words[0], "args", l.Words[1:], "env", env)
}

// HTTPEntry returns the entry with which c reaches url, with the token that a variable holds.
func (c Client) HTTPEntry(url, variable string) rawjson.Object {
	if c.Name == Codex {
		return entry("url", url, "bearer_token_env_var", variable)
	}
	headers := map[string]string{"Authorization": "Bearer " + fmt.Sprintf(c.Reference, variable)}
	return entry("type", c.HTTPType, c.URLField, url, "headers", headers)
}

// entry takes names and values in turn, and leaves out the empty values.
func entry(fields ...any) (object rawjson.Object) {
	for field := range slices.Chunk(fields, 2) {
		value, _ := plainjson.Marshal(field[1])
		if !slices.Contains([]string{`""`, "null", "[]", "{}"}, string(value)) {
			object = object.With(field[0].(string), value)
		}
	}
	return object
}
