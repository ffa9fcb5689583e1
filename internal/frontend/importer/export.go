package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// literalKey lists the strings of an exported entry that only look like placeholders.
// In a file of release 0.2.0 it is true at the top, and stands for all.
const literalKey = "primeLiteral"

// expandKey lists the strings of an exported entry that are templates with a plain ${ in them.
const expandKey = "primeExpand"

// Export returns the named servers, or all of the user's, as an mcpServers file
// in the form that other clients read. It holds no secret. The notes say what was left out.
func Export(h *host.Host, names []string) (file []byte, notes []string, err error) {
	connections, err := exported(h, names)
	if err != nil {
		return nil, nil, err
	}
	saved, err := h.Servers()
	if err != nil {
		return nil, nil, err
	}
	settings, _ := json.Marshal(saved)
	x := exporter{taken: wordsIn(settings)}
	servers := map[string]json.RawMessage{}
	for _, c := range connections {
		if !isOwn(c) {
			notes = append(notes, c.ID+" is left out: it is an account of a service, and not a server in the settings.")
			continue
		}
		if c.Status == host.StatusError && c.Remedy == host.RemedyEditSettings {
			notes = append(notes, c.ID+`: its settings have a fault, so the file may lack some of them. Run "`+program.Command("doctor")+`" to find it.`)
		}
		x.server = c.ID
		if servers[c.ID], err = x.entry(saved[c.ID].Clone()); err != nil {
			return nil, nil, err
		}
	}
	if file, err = plainjson.Marshal(map[string]any{"mcpServers": servers}); err != nil {
		return nil, nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, file, "", "  ")
	return indented.Bytes(), append(notes, x.notes...), err
}

func exported(h *host.Host, names []string) (connections []host.Connection, err error) {
	if len(names) == 0 {
		return h.Connections()
	}
	for _, name := range names {
		c, err := h.Connection(name)
		if err != nil {
			return nil, err
		}
		connections = append(connections, c)
	}
	return connections, nil
}

// isOwn tells a server in the settings from a service, and from a further account.
func isOwn(c host.Connection) bool {
	return c.Source == "user" && (c.ServiceID == "" || c.ServiceID == c.ID)
}

// An exporter writes the entries of one file.
type exporter struct {
	// server is the name of the entry in hand.
	server string
	// taken holds the names that a new variable must not have.
	taken []string
	notes []string
}

func (x *exporter) entry(s host.Server) (json.RawMessage, error) {
	x.removeSecrets(&s)
	s = s.Redacted()
	s.Type = cmp.Or(s.Type, s.Plan().TransportName())
	literal, escaped := writeText(&s)
	forwarded := writeEnv(&s)
	writeHeaders(&s)

	data, err := plainjson.Marshal(s)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(data, []byte(secret.Redacted)) {
		x.notes = append(x.notes, fmt.Sprintf("%s: the file has %s in the place of a secret. Put it back before you import the file.", x.server, secret.Redacted))
	}
	entry, err := params.ParseObject(data)
	if s.OAuth { // Other clients have an object there, and refuse true.
		entry.Set("oauth", json.RawMessage("{}"))
	}
	if len(forwarded) > 0 {
		entry.Set("env_vars", marshalList(forwarded))
	}
	if len(literal) > 0 {
		entry.Set(literalKey, marshalList(literal))
	}
	if len(escaped) > 0 {
		entry.Set(expandKey, marshalList(escaped))
	}
	return entry.JSON(), err
}

func marshalList(texts []string) json.RawMessage {
	list, _ := plainjson.Marshal(texts) // Strings always can be.
	return list
}

// variable makes one up for a secret. No other server has it, as its value may differ.
func (x *exporter) variable(place, suffix string) string {
	base := secret.VariableFor(x.server, suffix)
	name := base
	for n := 2; slices.Contains(x.taken, name); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	x.taken = append(x.taken, name)
	x.notes = append(x.notes, fmt.Sprintf("%s: %s looks like a secret, so the file names the variable %s in its place.", x.server, place, name))
	return name
}

// removeSecrets puts a variable in the place of each secret that was written into the settings.
func (x *exporter) removeSecrets(s *host.Server) {
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		switch ref := s.Env[key]; {
		case len(secret.InValue(key, ref.Value+ref.Expand)) > 0 || secret.LooksLikeValue(ref.Env):
			s.Env[key] = host.EnvRef{Env: x.variable("env."+key, key)}
		case ref.Default != nil && len(secret.InValue(key, *ref.Default)) > 0:
			s.Env[key] = host.EnvRef{Env: ref.Env}
			x.notes = append(x.notes, fmt.Sprintf("%s: the default of env.%s looks like a secret, so the file leaves it out.", x.server, key))
		}
	}
	for _, header := range slices.Sorted(maps.Keys(s.Headers)) {
		if secret.IsName(header) || len(secret.InValue(header, s.Headers[header])) > 0 {
			delete(s.Headers, header)
			put(&s.HeadersFromEnv, header, x.variable("the header "+header, header))
		}
	}
	s.MoveSecrets(func(string) string { return x.variable("a part of its URL or command line", "SECRET") })
}

// writeText makes the templates of s plain strings, which other clients expand, and
// takes the home directory out of its paths. It returns the strings that must not be
// expanded, and those that only prime's own rules expand rightly.
func writeText(s *host.Server) (literal, escaped []string) {
	write := func(text string, isTemplate bool) string {
		if !isTemplate && len(placeholder.All(text)) > 0 {
			literal = append(literal, text)
			return text
		}
		text = withHomeVariable(text)
		if isTemplate && strings.Contains(text, "$${") {
			escaped = append(escaped, text)
		}
		return text
	}
	s.URL, s.Command = write(s.URL, s.Expand.URL), write(s.Command, false)
	for i, arg := range s.Args {
		s.Args[i] = write(arg, slices.Contains(s.Expand.Args, i))
	}
	s.Expand = host.Expand{}
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		if ref := s.Env[key]; ref.Env == "" {
			s.Env[key] = host.EnvRef{Value: write(ref.Value+ref.Expand, ref.Expand != "")}
		}
	}
	s.Cwd = write(s.Cwd, false)
	// Only prime reads the rest.
	lists := [][]string{s.Roots}
	if s.Sandbox != nil {
		lists = append(lists, s.Sandbox.Read, s.Sandbox.Write)
	}
	for _, paths := range lists {
		for i, path := range paths {
			paths[i] = tilde.Shorten(path)
		}
	}
	if tls := s.TLS; tls != nil {
		tls.ClientCert, tls.ClientKey, tls.CA = tilde.Shorten(tls.ClientCert), tilde.Shorten(tls.ClientKey), tilde.Shorten(tls.CA)
	}
	return literal, escaped
}

// withHomeVariable writes the home directory as ${HOME}, at the start of text or as in --dir=PATH.
func withHomeVariable(text string) string {
	home, err := os.UserHomeDir()
	if err != nil || home == "/" {
		return text
	}
	if text = withHome(text); text == home || strings.HasPrefix(text, home+"/") {
		text = "${HOME}" + text[len(home):]
	}
	return strings.NewReplacer("="+home+"/", "=${HOME}/", ":"+home+"/", ":${HOME}/").Replace(text)
}

// writeEnv spells each reference as a placeholder. It returns the optional
// variables, which import knows by Codex's name for them, env_vars.
func writeEnv(s *host.Server) (forwarded []string) {
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		switch ref := s.Env[key]; {
		case ref.Env == "":
		case ref.Default != nil && strings.ContainsAny(*ref.Default, "{}"): // No placeholder can hold it.
		case ref.Default != nil:
			s.Env[key] = host.EnvRef{Value: "${" + ref.Env + ":-" + tilde.Shorten(*ref.Default) + "}"}
		case ref.Optional:
			s.Env[key] = host.EnvRef{Value: "${" + ref.Env + ":-}"}
			forwarded = append(forwarded, key)
		default:
			s.Env[key] = host.EnvRef{Value: "${" + ref.Env + "}"}
		}
	}
	return forwarded
}

// writeHeaders spells each header that comes from a variable with a placeholder.
func writeHeaders(s *host.Server) {
	var options struct{ Values, FromEnv, Prefixes map[string]string }
	if s.Auth == "headers" && json.Unmarshal(s.AuthOptions, &options) == nil && len(options.Values) == 0 {
		for name, variable := range options.FromEnv {
			put(&s.Headers, name, options.Prefixes[name]+"${"+variable+"}")
		}
		s.Auth, s.AuthOptions = "", nil
	}
	for name, variable := range s.HeadersFromEnv {
		if slices.Contains(s.OptionalHeaders, name) {
			variable += ":-"
		}
		put(&s.Headers, name, "${"+variable+"}")
	}
	if s.BearerTokenEnvVar != "" {
		put(&s.Headers, "Authorization", "Bearer ${"+s.BearerTokenEnvVar+"}")
	}
	s.HeadersFromEnv, s.OptionalHeaders, s.BearerTokenEnvVar = nil, nil, ""
}
