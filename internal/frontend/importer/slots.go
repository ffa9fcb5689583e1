package importer

import (
	"encoding/json"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/secret"
)

type slotKind int

const (
	envSlot slotKind = iota
	headerSlot
	bearerSlot
	clientSecretSlot
	// schemeSlot is an Authorization header with a scheme other than Bearer.
	schemeSlot
	// textSlot is a variable in the templates of the URL, the arguments or env.
	textSlot
)

// A slot is a setting that takes the name of a variable.
type slot struct {
	kind slotKind
	// key is the name in env, of the header, or in the templates. scheme is for a schemeSlot.
	key, scheme string
	// origin says where in the entry the value is, for a person.
	origin string
	// variable is the one that the entry names. If it is empty, one is made up.
	variable string
	// literal is the secret, if the entry has it. Beside variable, it is the default.
	literal string
	// fallback and optional are as in [host.EnvRef].
	fallback *string
	optional bool
}

// suffix ends the name of a variable that is made up for the slot.
func (s slot) suffix() string {
	switch s.kind {
	case bearerSlot:
		return "TOKEN"
	case clientSecretSlot:
		return "CLIENT_SECRET"
	default:
		return s.key
	}
}

func (s slot) fill(server *host.Server, variable string) {
	switch s.kind {
	case envSlot:
		put(&server.Env, s.key, host.EnvRef{Env: variable, Default: s.fallback, Optional: s.optional})
	case headerSlot:
		put(&server.HeadersFromEnv, s.key, variable)
		if s.optional {
			server.OptionalHeaders = append(server.OptionalHeaders, s.key)
		}
	case textSlot:
		renameVariable(server, s.key, variable)
	case bearerSlot:
		server.BearerTokenEnvVar = variable
	case clientSecretSlot:
		server.OAuthClientSecretEnvVar = variable
	case schemeSlot:
		server.Auth = "headers"
		server.AuthOptions, _ = json.Marshal(map[string]map[string]string{"fromEnv": {s.key: variable}, "prefixes": {s.key: s.scheme + " "}})
	}
}

// variableIn returns the variable that a saved server has in the slot, or "".
func (s slot) variableIn(server host.Server) string {
	switch s.kind {
	case envSlot:
		return server.Env[s.key].Env
	case headerSlot:
		return server.HeadersFromEnv[s.key]
	case bearerSlot:
		return server.BearerTokenEnvVar
	case clientSecretSlot:
		return server.OAuthClientSecretEnvVar
	default:
		return ""
	}
}

// want adds a slot for a value that is a reference or a secret. A secret never
// gets into the server: it stays in the slot, which only consent empties into the store.
func (d *draft) want(s slot, value string) {
	p, isReference := d.reference(value, s.suffix())
	switch {
	case isReference && d.ownValues[p.Name] == "":
		s.variable = p.Name
		d.takeDefault(&s, p)
	case strings.TrimSpace(value) == "":
		d.notef("Not carried over: %s, which is empty.", s.origin)
		return
	case isExample(value):
		d.notef("%s holds an example, and not a real value.", s.origin)
	default:
		s.literal = d.withEnvironment(value)
	}
	d.slots = append(d.slots, s)
}

// takeDefault keeps a reference's default, in the settings if it may be there.
func (d *draft) takeDefault(s *slot, p placeholder.Placeholder) {
	if !p.HasDefault {
		return
	}
	fallback, unsettled := d.settle(p.Default, s.origin)
	isSecret := isSecretValue(s.suffix(), fallback) || isSecretValue(p.Name, fallback)
	switch {
	case p.Default == "" && (s.optional || s.kind == headerSlot):
		s.optional = true
	case s.kind == envSlot && len(unsettled) == 0 && !isSecret:
		s.fallback = &fallback
	default:
		s.literal = d.withEnvironment(p.Default)
	}
}

// refer adds a slot for a field that holds a variable's name, unless it is empty.
func (d *draft) refer(s slot, variable string) {
	switch {
	case variable == "":
	case !secret.IsSafeName(variable):
		d.want(s, variable) // People do paste the token itself there.
	default:
		s.variable = variable
		d.slots = append(d.slots, s)
	}
}

// isSecretValue errs towards a secret, as a plain value is shown and saved.
func isSecretValue(name, value string) bool {
	return len(secret.InValue(name, value)) > 0 || secret.IsName(name) && strings.HasPrefix(value, "$")
}

// isExample matches what instructions put where a key goes: <token> or YOUR_API_KEY.
func isExample(value string) bool {
	lower := strings.ToLower(strings.TrimSpace(value))
	bracketed := strings.HasPrefix(lower, "<") && strings.HasSuffix(lower, ">")
	return bracketed || strings.HasPrefix(lower, "your_") || strings.HasPrefix(lower, "your-") || strings.Contains(value, secret.Redacted)
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
