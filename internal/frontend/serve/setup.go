package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/clients"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/frontend/kept"
)

// countingPeriod is how long Setup waits for a server that has no stored listing.
const countingPeriod = 15 * time.Second

// SetupOptions say which client to set up, and how it reaches the server.
type SetupOptions struct {
	// Client is one of [clients.IDs].
	Client string
	// Program is the full path of prime.
	Program string
	// Address and TokenVariable are set if the server will listen for HTTP.
	Address, TokenVariable string
}

// Setup is how to add the server to a client.
type Setup struct {
	Client string `json:"client"`
	// File is where Text goes. It is empty if Text is a command to run.
	File string `json:"file,omitempty"`
	Text string `json:"text"`
	// Variables are those that the connections need and the client might not pass on.
	Variables []string `json:"variables"`
	Notes     []string `json:"notes"`
}

func (s *Setup) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Setup says how to add this server to a client. It changes none of the client's
// files. To count the tools, it lists the connections that have no stored listing.
func (s *Server) Setup(ctx context.Context, opts SetupOptions) (*Setup, error) {
	known := clients.All()
	index := slices.IndexFunc(known, func(c clients.Client) bool { return c.ID == opts.Client })
	if index < 0 {
		return nil, refusef(host.CodeUsage, "there is no client %q; choose from %s", opts.Client, strings.Join(clients.IDs(), ", "))
	}
	c := known[index]
	if opts.Address != "" && c.URLField == "" {
		return nil, refusef(host.CodeUsage, "%s cannot send a token to a local HTTP server; leave out --listen", c.Name)
	}

	s.directory.awaitDiscoveries(ctx, s.directory.discover().missing, countingPeriod)
	current := s.directory.current()
	if current.err != nil {
		return nil, current.err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	setup := &Setup{Client: c.ID, Variables: []string{}}
	if c.Name == clients.ClaudeCode {
		setup.notef("Run this command to add prime to %s.", c.Name)
	} else {
		setup.File = cmp.Or(c.Files...)
		setup.notef("Merge these lines into %s, and restart %s.", tilde.Shorten(setup.File), c.Name)
	}
	args := append([]string{opts.Program, "mcp", "serve"}, s.opts.Connections...)
	if s.opts.Search || needsSearch(c, current, setup) {
		args = append(args, "--search")
		if s.opts.MaxResult != kept.DefaultLimit {
			args = append(args, "--max-result", strconv.Itoa(s.opts.MaxResult))
		}
	}
	if s.opts.ReadOnly {
		args = append(args, "--read-only")
	}

	if opts.Address != "" {
		args = append(args, "--listen", opts.Address, "--token-env-var", opts.TokenVariable)
		setup.Text = entryText(c, c.HTTPEntry(URL(opts.Address), opts.TokenVariable))
		setup.notef("Keep the server running with: %s", termtext.ShellJoin(args...))
		setup.notef("%s needs the token too, from %s.", c.Name, opts.TokenVariable)
		return setup, nil
	}
	entry := clients.Launch{Words: args, Env: map[string]string{}}
	if err := s.passEnvironment(c, &entry, setup); err != nil {
		return nil, err
	}
	setup.Text = entryText(c, c.StdioEntry(entry))
	return setup, nil
}

// entryText is what a person pastes to give c the entry.
func entryText(c clients.Client, entry rawjson.Object) string {
	switch c.Name {
	case clients.ClaudeCode:
		return claudeCommand(rawjson.View(entry.Bytes()))
	case clients.Codex: // TOML's strings and arrays can be written as in JSON.
		lines := []string{"[" + c.Section + "." + serverName + "]"}
		for _, field := range entry {
			if field.Name != "env" {
				lines = append(lines, field.Name+" = "+string(field.Value))
			}
		}
		for _, variable := range rawjson.ParseObject(entry.Get("env")) {
			lines = append(lines, "env."+variable.Name+" = "+string(variable.Value))
		}
		return strings.Join(lines, "\n")
	}
	var text bytes.Buffer
	_ = json.Indent(&text, fmt.Appendf(nil, "{%q:{%q:%s}}", c.Section, serverName, entry.Bytes()), "", "  ")
	return text.String()
}

func claudeCommand(entry gjson.Result) string {
	words := []string{"claude", "mcp", "add", "--scope", "user"}
	if url := entry.Get("url").Str; url != "" {
		return termtext.ShellJoin(append(words, "--transport", "http", serverName, url, "--header", "Authorization: "+entry.Get("headers.Authorization").Str)...)
	}
	words = append(words, serverName)
	for name, value := range entry.Get("env").ForEach {
		words = append(words, "--env", name.Str+"="+value.Str)
	}
	words = append(words, "--", entry.Get("command").Str)
	for _, arg := range entry.Get("args").Array() {
		words = append(words, arg.Str)
	}
	return termtext.ShellJoin(words...)
}

// needsSearch reports whether the client could not take the tools as they are, and notes why.
func needsSearch(c clients.Client, current *snapshot, setup *Setup) bool {
	if count := current.toolCount(); c.MaxTools > 0 && count > c.MaxTools {
		setup.notef("It uses --search, because there are %s and %s takes at most %d.", termtext.Count(count, "tool"), c.Name, c.MaxTools)
		return true
	}
	if c.MaxTools > 0 && len(current.missing) > 0 {
		setup.notef("The tools of %s could not be counted. Add --search if there are more than %d in all.", strings.Join(current.missing, ", "), c.MaxTools)
	}
	if name := firstCombinedSchema(current); c.RefusesCombinedSchemas && name != "" {
		setup.notef("The schema of %s has oneOf, anyOf or allOf at its top. If %s refuses that, add --search.", name, c.Name)
	}
	return false
}

func firstCombinedSchema(current *snapshot) (toolName string) {
	for _, listing := range current.listings {
		for _, tool := range listing.Tools {
			for keyword := range rawjson.View(tool.InputSchema()).ForEach {
				if keyword.Str == "oneOf" || keyword.Str == "anyOf" || keyword.Str == "allOf" {
					return servedName(listing.Connection, tool.Name())
				}
			}
		}
	}
	return ""
}

// passEnvironment gives the entry what the client would otherwise keep from the
// server, and notes the rest. It never copies the value of a connection's variable.
func (s *Server) passEnvironment(c clients.Client, entry *clients.Launch, setup *Setup) error {
	needs, err := s.environmentNeeds()
	if err != nil {
		return err
	}
	if os.Getenv(agentDirVariable) != "" {
		entry.Env[agentDirVariable] = s.host.AgentDir()
	}
	if name := os.Getenv(daemon.NameVariable); name != "" {
		entry.Env[daemon.NameVariable] = name
	}
	if len(needs.unset) > 0 {
		setup.notef(`These variables have no value: %s. Store each with "%s".`, strings.Join(needs.unset, ", "), storeCommand())
	}

	switch c.Environment {
	case clients.Desktop:
		if needs.path {
			entry.Env["PATH"] = os.Getenv("PATH")
		}
		if len(needs.fromShell) > 0 {
			setup.Variables = needs.fromShell
			setup.notef(`%s may not have these variables of your shell: %s. Store each with "%s".`, c.Name, strings.Join(needs.fromShell, ", "), storeCommand())
		}
		if network := setVariables(networkVariables); len(network) > 0 {
			setup.notef(`If a server cannot be reached, add these variables to the entry's "env": %s.`, strings.Join(network, ", "))
		}
	case clients.NamedOnly, clients.WithoutSecrets:
		entry.Forward = slices.Clone(needs.fromShell)
		if c.Environment == clients.NamedOnly {
			entry.Forward = append(entry.Forward, setVariables(networkVariables+" "+desktopVariables)...)
		}
		if len(needs.fromShell) > 0 {
			setup.Variables = needs.fromShell
			setup.notef(`%s may hold back variables that an entry does not name, so it names %s. Start %[1]s where they are set, or store each with "%[3]s".`,
				c.Name, strings.Join(needs.fromShell, ", "), storeCommand())
		}
	}
	return nil
}

const (
	agentDirVariable = "PRIME_AGENT_CODING_AGENT_DIR"

	networkVariables = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy " +
		"SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS PRIME_MCP_CA_FILE"
	// desktopVariables lead to the screen, the keyring and the container engine.
	desktopVariables = "DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS DOCKER_HOST"
)

func setVariables(names string) []string {
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return os.Getenv(name) == "" })
}

// environmentNeeds is what the served connections take from the environment.
type environmentNeeds struct {
	// fromShell are the variables that are not stored. unset are the required ones
	// among them that are not set here either.
	fromShell, unset []string
	// path is set if there is a local program, which PATH may have to find.
	path bool
}

func (s *Server) environmentNeeds() (needs environmentNeeds, err error) {
	connections, err := s.host.Connections()
	if err != nil {
		return needs, err
	}
	for _, c := range connections {
		if !s.directory.serves(c.ID) || c.Status == host.StatusDisabled {
			continue
		}
		needs.path = needs.path || c.Transport == "stdio"
		variables, _ := s.host.Variables(c.ID) // A broken entry needs none until it is mended.
		for _, v := range variables {
			if v.Stored || v.Optional && !v.InEnvironment || slices.Contains(needs.fromShell, v.Name) {
				continue
			}
			needs.fromShell = append(needs.fromShell, v.Name)
			if !v.InEnvironment {
				needs.unset = append(needs.unset, v.Name)
			}
		}
	}
	return needs, nil
}

func storeCommand() string { return program.Command("secret", "set", "VARIABLE") }
