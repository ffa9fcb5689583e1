package resolve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
)

const defaultStartupTimeout = time.Minute

// An Entry is a member of mcpServers in settings.json. A leading ~/ in a path,
// an argument or a plain variable is the home directory.
type Entry struct {
	// Type is "http", "stdio" or a transport plugin's name. If it is empty it
	// follows from URL or Command. An entry with none of the three only narrows
	// the catalog's connection of the same id.
	Type string `json:"type,omitempty"`

	URL               string            `json:"url,omitempty"`
	Headers           map[string]string `json:"headers,omitempty"`
	HeadersFromEnv    map[string]string `json:"headersFromEnv,omitempty"`
	BearerTokenEnvVar string            `json:"bearerTokenEnvVar,omitempty"`
	// OptionalHeaders are those of HeadersFromEnv to leave out while their variables are unset.
	OptionalHeaders []string `json:"optionalHeaders,omitempty"`

	OAuth                   bool     `json:"oauth,omitempty"`
	OAuthClientID           string   `json:"oauthClientId,omitempty"`
	OAuthClientSecretEnvVar string   `json:"oauthClientSecretEnvVar,omitempty"`
	OAuthClientMetadataURL  string   `json:"oauthClientMetadataUrl,omitempty"`
	OAuthScopes             []string `json:"oauthScopes,omitempty"`

	Command string              `json:"command,omitempty"`
	Args    []string            `json:"args,omitempty"`
	Cwd     string              `json:"cwd,omitempty"`
	Env     map[string]EnvValue `json:"env,omitempty"`
	// Expand says which of URL and Args are templates.
	Expand Expand `json:"-"`

	// Options are the transport plugin's, beside those above.
	Options json.RawMessage `json:"options,omitempty"`
	// Auth names an auth plugin. OAuth and BearerTokenEnvVar imply one.
	Auth        string          `json:"auth,omitempty"`
	AuthOptions json.RawMessage `json:"authOptions,omitempty"`
	// ProtocolVersion pins the MCP revision.
	ProtocolVersion string `json:"protocolVersion,omitempty"`

	// Enabled is nil unless it was said. Only false disables.
	Enabled *bool `json:"enabled,omitempty"`
	// EnabledTools applies first, and if it is empty but not nil allows nothing.
	// In either list, * matches any run of characters.
	EnabledTools     []string `json:"enabledTools,omitzero"`
	DisabledTools    []string `json:"disabledTools,omitempty"`
	StartupTimeoutMs int64    `json:"startupTimeoutMs,omitempty"`
	CallTimeoutMs    int64    `json:"callTimeoutMs,omitempty"`

	// KeepAlive makes commands share one running copy of the server.
	KeepAlive bool `json:"keepAlive,omitempty"`
	// ReadOnly allows only the tools that count as read-only: those that the server
	// marks readOnlyHint, and those that the user vouches for in ReadOnlyTools.
	ReadOnly      bool     `json:"readOnly,omitempty"`
	ReadOnlyTools []string `json:"readOnlyTools,omitempty"`
	// AskTools need a person's yes for each call. With AskWrites, so do all that are not read-only.
	AskTools  []string `json:"askTools,omitempty"`
	AskWrites bool     `json:"askWrites,omitempty"`
	// Pinned holds back a new or changed tool until it has been reviewed.
	Pinned bool `json:"pinned,omitempty"`
	// LogArguments keeps the values of arguments in the call log, redacted and cut short.
	LogArguments bool `json:"logArguments,omitempty"`
	// Roots are the directories to offer the server.
	Roots []string `json:"roots,omitempty"`
	TLS   *TLS     `json:"tls,omitempty"`

	// Sandbox, if not nil, confines a local server.
	Sandbox *Sandbox `json:"sandbox,omitempty"`
}

// TLS adjusts how a server and its sign-in are reached. Verification cannot be switched off.
type TLS struct {
	// ClientCert, ClientKey and CA are paths of PEM files.
	ClientCert string `json:"clientCert,omitempty"`
	ClientKey  string `json:"clientKey,omitempty"`
	CA         string `json:"ca,omitempty"`
	// ServerName is the name to expect in the server's certificate.
	ServerName string `json:"serverName,omitempty"`
}

// An EnvValue is the value of one variable that a local server gets.
type EnvValue struct {
	// Env names the variable to copy. It is read from the caller's environment,
	// and failing that from the secret store.
	Env string `json:"env"`
	// Default is used if that variable is unset. Optional leaves it out instead.
	Default  *string `json:"default,omitempty"`
	Optional bool    `json:"optional,omitempty"`
	// Value is the plain text to use if Env is empty. It must not be a secret.
	Value string `json:"-"`
	// Expand is a template to fill in, in place of Env or Value.
	Expand string `json:"-"`
}

// envReference has EnvValue's fields without its methods.
type envReference EnvValue

// Required reports whether the value is a reference to a variable that must be set.
func (v EnvValue) Required() bool { return v.Env != "" && v.Default == nil && !v.Optional }

// MarshalJSON writes a plain value as a string.
func (v EnvValue) MarshalJSON() ([]byte, error) {
	if v.Expand != "" {
		return plainjson.Marshal(map[string]string{"expand": v.Expand})
	}
	if v.Env == "" {
		return plainjson.Marshal(v.Value)
	}
	return plainjson.Marshal(envReference(v))
}

// UnmarshalJSON takes a number or a boolean as its text, since people write PORT: 8080.
func (v *EnvValue) UnmarshalJSON(data []byte) error {
	switch value := gjson.ParseBytes(data); value.Type {
	case gjson.String:
		*v = EnvValue{Value: value.Str}
	case gjson.Number, gjson.True, gjson.False:
		*v = EnvValue{Value: value.Raw}
	default:
		template, _ := parseText(value)
		if *v = (EnvValue{Expand: template.value}); template.expands {
			return nil
		}
		decoder := json.NewDecoder(strings.NewReader(value.Raw))
		decoder.DisallowUnknownFields()
		if decoder.Decode((*envReference)(v)) != nil || v.Env == "" {
			return errors.New(`must be text or {"expand": "text with ${VARIABLE}"}, or name a variable as {"env": "NAME"} with an optional "default" or "optional"`)
		}
	}
	return nil
}

// Clone returns a copy that shares no memory with e.
func (e Entry) Clone() Entry {
	for _, m := range []*map[string]string{&e.Headers, &e.HeadersFromEnv} {
		*m = maps.Clone(*m)
	}
	for _, list := range []*[]string{&e.OptionalHeaders, &e.OAuthScopes, &e.Args, &e.EnabledTools, &e.DisabledTools, &e.ReadOnlyTools, &e.AskTools, &e.Roots} {
		*list = slices.Clone(*list)
	}
	e.Expand.Args = slices.Clone(e.Expand.Args)
	e.Options, e.AuthOptions = slices.Clone(e.Options), slices.Clone(e.AuthOptions)
	e.Enabled, e.TLS, e.Env = clonePointer(e.Enabled), clonePointer(e.TLS), maps.Clone(e.Env)
	for name, value := range e.Env {
		value.Default = clonePointer(value.Default)
		e.Env[name] = value
	}
	e.Sandbox = e.Sandbox.clone()
	return e
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// IsServer reports whether the entry is a server of its own. Otherwise it only
// narrows the catalog's connection of the same id.
func (e *Entry) IsServer() bool { return e.Type != "" || e.URL != "" || e.Command != "" }

// Disabled reports whether the entry is switched off.
func (e *Entry) Disabled() bool { return e.Enabled != nil && !*e.Enabled }

// StartupTimeout bounds a start and the listing that follows it.
func (e *Entry) StartupTimeout() time.Duration {
	return cmp.Or(milliseconds(e.StartupTimeoutMs), defaultStartupTimeout)
}

// CallTimeout is the hard limit of a call, or zero if the entry sets none.
func (e *Entry) CallTimeout() time.Duration { return milliseconds(e.CallTimeoutMs) }

func milliseconds(ms int64) time.Duration {
	return time.Duration(min(ms, math.MaxInt32)) * time.Millisecond
}

// NarrowingFields are all that an entry without a server of its own can set.
var NarrowingFields = []string{
	"enabled", "enabledTools", "disabledTools", "readOnly", "readOnlyTools", "askTools", "askWrites",
	"pinned", "logArguments", "keepAlive", "startupTimeoutMs", "callTimeoutMs",
}

// narrow applies such an entry to e. [Policy] keeps each entry's tool lists too,
// because two lists of patterns cannot be merged exactly.
func (e *Entry) narrow(by Entry) {
	if by.Disabled() {
		e.Enabled = by.Enabled
	}
	if by.EnabledTools != nil {
		e.EnabledTools = allowedByBoth(e.EnabledTools, by.EnabledTools)
	}
	e.DisabledTools = slices.Concat(e.DisabledTools, by.DisabledTools)
	e.ReadOnly = e.ReadOnly || by.ReadOnly
	e.ReadOnlyTools, e.AskTools = slices.Concat(e.ReadOnlyTools, by.ReadOnlyTools), slices.Concat(e.AskTools, by.AskTools)
	e.AskWrites, e.Pinned, e.LogArguments = e.AskWrites || by.AskWrites, e.Pinned || by.Pinned, e.LogArguments || by.LogArguments
	e.KeepAlive = e.KeepAlive || by.KeepAlive
	e.StartupTimeoutMs = cmp.Or(by.StartupTimeoutMs, e.StartupTimeoutMs)
	e.CallTimeoutMs = cmp.Or(by.CallTimeoutMs, e.CallTimeoutMs)
}

// ParseEntry reads an entry, and fills in what it can even if it fails. Its
// errors name a field and never quote a value, which may be a secret.
func ParseEntry(raw json.RawMessage) (Entry, error) {
	var e Entry
	if !gjson.ParseBytes(raw).IsObject() {
		return e, errors.New("the entry must be a JSON object")
	}
	// These are read apart: a timeout may be any number, such as 3e4, text may
	// be a template, and a bad member of env should be named.
	loose := struct {
		*entryFields
		URL              json.RawMessage            `json:"url"`
		Args             json.RawMessage            `json:"args"`
		Env              map[string]json.RawMessage `json:"env"`
		StartupTimeoutMs *float64                   `json:"startupTimeoutMs"`
		CallTimeoutMs    *float64                   `json:"callTimeoutMs"`
	}{entryFields: (*entryFields)(&e)}
	err := json.Unmarshal(raw, &loose)
	endpointErr := e.parseEndpoint(loose.URL, loose.Args)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return e, fmt.Errorf("%s must be %s", strings.TrimPrefix(mistyped.Field, "entryFields."), describeType(mistyped.Type))
	}
	return e, cmp.Or(err, endpointErr, e.readSynonyms(raw),
		e.parseEnv(loose.Env),
		parseTimeout("startupTimeoutMs", loose.StartupTimeoutMs, &e.StartupTimeoutMs),
		parseTimeout("callTimeoutMs", loose.CallTimeoutMs, &e.CallTimeoutMs))
}

func (e *Entry) parseEnv(members map[string]json.RawMessage) error {
	if len(members) > 0 {
		e.Env = make(map[string]EnvValue, len(members))
	}
	for _, name := range sortedKeys(members) {
		var value EnvValue
		if err := value.UnmarshalJSON(members[name]); err != nil {
			return fmt.Errorf("env.%s %w", name, err)
		}
		e.Env[name] = value
	}
	return nil
}

func parseTimeout(field string, written *float64, ms *int64) error {
	if written == nil {
		return nil
	}
	if *written <= 0 {
		return fmt.Errorf("%s must be positive", field)
	}
	*ms = int64(min(math.Ceil(*written), math.MaxInt32))
	return nil
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array of strings"
	case reflect.String:
		return "text in quotes"
	default:
		return "a JSON object"
	}
}

// unknownFields returns the members of an entry that Entry does not have.
func unknownFields(raw json.RawMessage) []string {
	entry := gjson.ParseBytes(raw)
	unknown := slices.DeleteFunc(membersNotIn(reflect.TypeFor[Entry](), entry, ""), IsSynonym)
	return append(unknown, membersNotIn(reflect.TypeFor[TLS](), entry.Get("tls"), "tls.")...)
}

func membersNotIn(t reflect.Type, object gjson.Result, prefix string) (unknown []string) {
	if !object.IsObject() {
		return nil
	}
	fields := reflect.VisibleFields(t)
	for key := range object.ForEach {
		if !slices.ContainsFunc(fields, func(f reflect.StructField) bool {
			return f.Tag != `json:"-"` && strings.EqualFold(f.Name, key.Str)
		}) {
			unknown = append(unknown, prefix+key.Str)
		}
	}
	return unknown
}
