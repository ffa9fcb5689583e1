package clients

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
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

// Format is the syntax of c's files.
func (c Client) Format() clientfile.Format {
	switch c.Name {
	case Codex:
		return clientfile.TOML
	case Goose:
		return clientfile.YAML
	}
	return clientfile.JSON
}

// A Launch is how a client is to start a server.
type Launch struct {
	Words []string
	// Env holds plain values, and Forward names variables of the client's own environment.
	Env     map[string]string
	Forward []string
}

// NewLaunch returns a launch of prime that uses the same agent directory as this process.
func NewLaunch(words []string, agentDir string) Launch {
	const variable = "PRIME_AGENT_CODING_AGENT_DIR"
	l := Launch{Words: words, Env: map[string]string{}}
	if os.Getenv(variable) != "" {
		l.Env[variable] = agentDir
	}
	return l
}

const (
	networkVariables = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy " +
		"SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS PRIME_MCP_CA_FILE"
	// desktopVariables lead to the screen, the keyring and the container engine.
	desktopVariables = "DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS DOCKER_HOST"
)

// NetworkVariables returns the settings of proxies and certificates that are set here.
func NetworkVariables() []string { return setVariables(networkVariables) }

func setVariables(names string) []string {
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return os.Getenv(name) == "" })
}

// MustName returns the variables that an entry has to name, for prime to get those that it needs.
func (c Client) MustName(needed []string) []string {
	switch {
	case c.Environment == NamedOnly:
		return slices.Concat(needed, setVariables(networkVariables+" "+desktopVariables))
	case c.Environment != WholeShell && strings.Contains(c.Reference, "{"):
		return needed
	}
	return nil
}

// NewEntry returns entry with the fields that c requires of each server.
func (c Client) NewEntry(name string, entry rawjson.Object) rawjson.Object {
	switch c.Name {
	case Copilot:
		return entry.With("tools", []byte(`["*"]`))
	case Goose:
		return entry.With("name", plainjson.Quote(name)).With("enabled", []byte("true"))
	}
	return entry
}

// StdioEntry returns the entry with which c starts a server.
func (c Client) StdioEntry(l Launch) rawjson.Object {
	switch c.Name {
	case Codex:
		return entry("command", l.Words[0], "args", l.Words[1:], "env_vars", l.Forward, "env", l.Env)
	case Goose:
		return entry("type", c.StdioType, "cmd", l.Words[0], "args", l.Words[1:], "envs", l.Env)
	case OpenCode:
		return entry("type", c.StdioType, "command", l.Words, "environment", l.Env)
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
