package importer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// literalKey marks an exported file whose text has dollar signs, which import
// would otherwise read as other clients' placeholders.
const literalKey = "primeLiteral"

// Export returns the named servers, or all of the user's, as an mcpServers file
// that holds no secret. The notes say what was left out.
func Export(h *host.Host, names []string) (file []byte, notes []string, err error) {
	connections, err := exported(h, names)
	if err != nil {
		return nil, nil, err
	}
	saved, err := h.Servers()
	if err != nil {
		return nil, nil, err
	}
	servers := map[string]host.Server{}
	for _, c := range connections {
		if !isOwn(c) {
			notes = append(notes, c.ID+" is left out: it is an account of a service, and not a server in the settings.")
			continue
		}
		if c.Status == host.StatusError && c.Remedy == host.RemedyEditSettings {
			notes = append(notes, c.ID+`: its settings have a fault, so the file may lack some of them. Run "`+program.Command("doctor")+`" to find it.`)
		}
		s := saved[c.ID]
		notes = append(notes, removeSecrets(c.ID, &s)...)
		shortenPaths(&s)
		servers[c.ID] = s
	}
	content := map[string]any{"mcpServers": servers}
	if file, err = plainjson.Marshal(content); err != nil {
		return nil, nil, err
	}
	if len(placeholder.All(string(file))) > 0 {
		content[literalKey] = true
		file, _ = plainjson.Marshal(content)
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, file, "", "  ")
	return indented.Bytes(), notes, err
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

// removeSecrets puts a variable in the place of each secret that was written
// into the settings. Where no variable can stand, it redacts.
func removeSecrets(name string, s *host.Server) (notes []string) {
	replaced := func(field, variable string) {
		notes = append(notes, fmt.Sprintf("%s: %s looks like a secret, so the file names the variable %s in its place.", name, field, variable))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		ref := s.Env[key]
		switch {
		case len(secret.InValue(key, ref.Value)) > 0 || secret.LooksLikeValue(ref.Env):
			s.Env[key] = host.EnvRef{Env: key}
			replaced("env."+key, key)
		case ref.Default != nil && len(secret.InValue(key, *ref.Default)) > 0:
			s.Env[key] = host.EnvRef{Env: ref.Env}
			replaced("the default of env."+key, ref.Env)
		}
	}
	for _, header := range slices.Sorted(maps.Keys(s.Headers)) {
		if secret.IsName(header) || len(secret.InValue(header, s.Headers[header])) > 0 {
			delete(s.Headers, header)
			put(&s.HeadersFromEnv, header, variableName(name, header))
			replaced("the header "+header, s.HeadersFromEnv[header])
		}
	}
	*s = s.Redacted()
	if entry, _ := json.Marshal(s); bytes.Contains(entry, []byte(secret.Redacted)) {
		notes = append(notes, fmt.Sprintf("%s: the file has %s in the place of a secret. Put it back before you import the file.", name, secret.Redacted))
	}
	return notes
}

func shortenPaths(s *host.Server) {
	s.Command, s.Cwd = shorten(s.Command), shorten(s.Cwd)
	for _, list := range [][]string{s.Args, s.Roots} {
		for i := range list {
			list[i] = shorten(list[i])
		}
	}
	for key, ref := range s.Env {
		ref.Value = shorten(ref.Value)
		if ref.Default != nil {
			ref.Default = new(shorten(*ref.Default))
		}
		s.Env[key] = ref
	}
	if tls := s.TLS; tls != nil {
		tls.ClientCert, tls.ClientKey, tls.CA = shorten(tls.ClientCert), shorten(tls.ClientKey), shorten(tls.CA)
	}
}

// shorten writes the home directory as ~ at the start of text. Later in it, as
// in --dir=PATH, only a placeholder would be expanded.
func shorten(text string) string {
	home, err := os.UserHomeDir()
	if err != nil || home == "/" {
		return text
	}
	if text == home {
		return "~"
	}
	return strings.NewReplacer("="+home+"/", "=${userHome}/", ":"+home+"/", ":${userHome}/").Replace(tilde.Shorten(text))
}
