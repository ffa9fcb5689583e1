package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

// A target is all that the files say of one connection at one moment.
type target struct {
	id, serviceID, label string
	source               Source
	// server is the settings entry, which for a service can only narrow.
	server Server
	// entry is the catalog's, or nil.
	entry *catalog.Entry
	// needsSetup is set for a service that cannot be used as the catalog has it.
	needsSetup bool
	// verifying is set when a person asked for a check, whose time is then recorded.
	verifying bool
	// problem is why the connection cannot be used as it is written.
	problem error

	wiring
	vault *credential.Vault // nil without an auth plugin
	// grant is what is stored under the id. It may belong to another endpoint.
	grant store.Grant
}

// wiring is a plan with its plugins found and its options checked.
type wiring struct {
	plan                     plan
	endpoint                 string
	transport, auth, headers *binding
	// settings changes whenever the connection would have to be opened anew.
	settings string
	// lacksPlugin is set if the wiring stopped at a plugin that cannot be found.
	lacksPlugin bool
}

type binding struct {
	plugin     registry.Plugin
	options    []byte
	references []launch.Reference
}

// wire finds a plan's plugins. Checking options against a schema is slow beside
// a call, so it is left out for shorthand and bundled entries, which cannot fail it.
func (h *Host) wire(p plan, protocolVersion string, checkOptions bool) (wiring, error) {
	w := wiring{plan: p, endpoint: p.url()}
	if w.endpoint == "" {
		// A command line may hold a secret, so it is not written into records.
		w.endpoint = p.Transport.Plugin + ":" + fingerprint.Of(string(p.Transport.Options))
	} else if err := validateURL(w.endpoint, speaksHTTP(p.Transport.Plugin)); err != nil {
		return w, err
	}
	parts := []string{protocolVersion}
	for _, slot := range []struct {
		from *catalog.Binding
		to   **binding
		kind sdk.Kind
	}{{&p.Transport, &w.transport, sdk.KindTransport}, {p.Auth, &w.auth, sdk.KindAuth}, {p.Headers, &w.headers, sdk.KindAuth}} {
		if slot.from == nil {
			continue
		}
		plugin, err := h.findPlugin(slot.from.Plugin, slot.kind)
		if w.lacksPlugin = err != nil; w.lacksPlugin {
			return w, err
		}
		b, err := bind(plugin, slot.from.Options, checkOptions)
		if err != nil {
			return w, err
		}
		*slot.to = b
		parts = append(parts, b.plugin.Name, b.plugin.SHA256, string(b.options))
	}
	w.settings = fingerprint.Of(parts...)
	return w, nil
}

func bind(plugin registry.Plugin, options []byte, checkOptions bool) (*binding, error) {
	b := &binding{plugin: plugin, options: options, references: launch.References(plugin.Info, options)}
	for _, ref := range b.references {
		if !secret.IsVariableName(ref.Variable) || len(secret.InArgs([]string{ref.Variable})) > 0 {
			return nil, fmt.Errorf("%s of plugin %s takes the name of an environment variable, never its value", ref.Field, plugin.Name)
		}
	}
	if checkOptions || !plugin.Builtin() {
		return b, launch.ValidateOptions(plugin.Info, options)
	}
	return b, nil
}

func (b *binding) referenceList() []launch.Reference {
	if b == nil {
		return nil
	}
	return b.references
}

// variables returns what the plugin may see of the caller's environment.
func (b *binding) variables(caller Caller) map[string]string {
	if b == nil {
		return nil
	}
	return launch.Variables(b.plugin.Info, b.references, caller.getenv)
}

func (w *wiring) bindings() []*binding {
	return slices.DeleteFunc([]*binding{w.transport, w.auth, w.headers}, func(b *binding) bool { return b == nil })
}

// variables returns every variable that the connection's plugins get, as NAME=value.
func (w *wiring) variables(caller Caller) (entries []string) {
	for _, b := range w.bindings() {
		values := b.variables(caller)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			entries = append(entries, name+"="+values[name])
		}
	}
	return entries
}

// unsetVariables returns the referenced variables that have no value.
func (w *wiring) unsetVariables(caller Caller) (names []string) {
	for _, b := range w.bindings() {
		for _, ref := range b.references {
			if strings.TrimSpace(caller.getenv(ref.Variable)) == "" && !slices.Contains(names, ref.Variable) {
				names = append(names, ref.Variable)
			}
		}
	}
	return names
}

// usesLogin reports whether the connection's auth plugin is one to sign in to.
func (t *target) usesLogin() bool { return t.auth != nil && t.auth.plugin.Login }

// canLogin also holds for a user's HTTP server with no credential at all, which
// may turn out to want OAuth.
func (t *target) canLogin() bool {
	return t.usesLogin() || t.source == SourceUser && t.problem == nil && t.anonymous() && strings.HasPrefix(t.endpoint, "http")
}

func (t *target) anonymous() bool {
	return t.auth == nil && len(t.headers.referenceList()) == 0 &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(t.server.Headers)), secret.IsName)
}

// ownGrant returns the stored grant if it may be sent to the endpoint.
func (t *target) ownGrant() store.Grant {
	if t.vault == nil || !t.vault.Owns(t.grant) {
		return nil
	}
	return t.grant
}

// proofOf fingerprints what a successful handshake with grant would prove.
func (t *target) proofOf(caller Caller, grant store.Grant) string {
	return fingerprint.Of(append(t.variables(caller), t.settings, string(grant))...)
}
