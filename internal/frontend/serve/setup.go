package serve

import (
	"cmp"
	"context"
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
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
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
	// Writing is set if prime will add the entry itself, so the user need not be told how.
	Writing bool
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

	// Name and Entry are what Text adds.
	Name  string         `json:"-"`
	Entry rawjson.Object `json:"-"`
}

func (s *Setup) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Setup says how to add this server to a client. It changes none of the client's
// files. To count the tools, it lists the connections that have no stored listing.
func (s *Server) Setup(ctx context.Context, opts SetupOptions) (*Setup, error) {
	c, known := clients.Find(opts.Client)
	if !known {
		return nil, refusef(host.CodeUsage, "there is no client %q; choose from %s", opts.Client, strings.Join(clients.IDs(), ", "))
	}
	if opts.Address != "" && c.URLField == "" {
		return nil, refusef(host.CodeUsage, "%s cannot send a token to a local HTTP server; leave out --listen", c.Name)
	}

	if opts.Address != "" && opts.Writing && c.Name == clients.Zed {
		return nil, refusef(host.CodeUsage, "%s needs the token itself in its file, which prime will not write; leave out --write or --listen", c.Name)
	}

	s.directory.awaitDiscoveries(ctx, s.directory.discover().missing, countingPeriod)
	current := s.directory.current()
	if current.err != nil {
		return nil, current.err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	setup := &Setup{Client: c.ID, Name: serverName, File: cmp.Or(c.Files...), Variables: []string{}, Notes: []string{}}
	switch {
	case opts.Writing:
	case c.Name == clients.ClaudeCode:
		setup.File = ""
		setup.notef("Run this command to add prime to %s.", c.Name)
	default:
		setup.notef("Merge these lines into %s, and restart %s.", tilde.Shorten(setup.File), c.Name)
	}
	args := append([]string{opts.Program, "mcp", "serve"}, s.opts.Connections...)
	if s.opts.Bare {
		setup.Name, args = s.opts.Connections[0], append(args, "--bare")
	} else if s.opts.Search || needsSearch(c, current, setup) {
		args = append(args, "--search")
		if s.opts.MaxResult != kept.DefaultLimit {
			args = append(args, "--max-result", strconv.Itoa(s.opts.MaxResult))
		}
	}
	if s.opts.ReadOnly {
		args = append(args, "--read-only")
	}
	if profile := s.opts.Caller.Profile; profile != "" {
		args = append(args, "--profile", profile)
	}

	if opts.Address != "" {
		args = append(args, "--listen", opts.Address, "--token-env-var", opts.TokenVariable)
		for _, origin := range s.opts.Origins {
			args = append(args, "--allow-origin", origin)
		}
		setup.setEntry(c, c.HTTPEntry(URL(opts.Address), opts.TokenVariable))
		setup.notef("Keep the server running with: %s", termtext.ShellJoin(args...))
		setup.notef("%s needs the token too, from %s.", c.Name, opts.TokenVariable)
		return setup, nil
	}
	entry := clients.NewLaunch(args, s.host.AgentDir())
	if err := s.passEnvironment(c, &entry, setup); err != nil {
		return nil, err
	}
	setup.setEntry(c, c.StdioEntry(entry))
	return setup, nil
}

// setEntry also writes what a person pastes to give c the entry.
func (s *Setup) setEntry(c clients.Client, entry rawjson.Object) {
	s.Entry = c.NewEntry(s.Name, entry)
	if c.Name == clients.ClaudeCode && s.File == "" {
		s.Text = claudeCommand(s.Name, rawjson.View(entry.Bytes()))
		return
	}
	text, _ := clientfile.Put(c.Format(), nil, []string{c.Section, s.Name}, s.Entry) // An empty file takes any entry.
	s.Text = strings.TrimSpace(string(text))
}

func claudeCommand(name string, entry gjson.Result) string {
	words := []string{"claude", "mcp", "add", "--scope", "user"}
	if url := entry.Get("url").Str; url != "" {
		return termtext.ShellJoin(append(words, "--transport", "http", name, url, "--header", "Authorization: "+entry.Get("headers.Authorization").Str)...)
	}
	words = append(words, name)
	for variable, value := range entry.Get("env").ForEach {
		words = append(words, "--env", variable.Str+"="+value.Str)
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
		if network := clients.NetworkVariables(); len(network) > 0 {
			setup.notef(`If a server cannot be reached, add these variables to the entry's "env": %s.`, strings.Join(network, ", "))
		}
	case clients.NamedOnly, clients.WithoutSecrets:
		entry.Forward = c.MustName(needs.fromShell)
		if len(needs.fromShell) > 0 {
			setup.Variables = needs.fromShell
			setup.notef(`%s may hold back variables that an entry does not name, so it names %s. Start %[1]s where they are set, or store each with "%[3]s".`,
				c.Name, strings.Join(needs.fromShell, ", "), storeCommand())
		}
	}
	return nil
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
