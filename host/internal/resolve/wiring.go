package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// A Wiring is a plan with its plugins found and its options checked.
type Wiring struct {
	Plan Plan
	// Endpoint is what grants and records are bound to: the URL, or else an opaque name.
	Endpoint string
	// Auth and Headers may be nil.
	Transport, Auth, Headers *Binding
	TLS                      sdk.TLS
	Roots                    []string
	// Settings changes whenever the connection would have to be opened anew.
	Settings string
}

// A Binding is a plugin and its options.
type Binding struct {
	Plugin  registry.Plugin
	Options []byte
	// References are the options that name a variable.
	References []launch.Reference
}

// Bindings returns the bindings that the connection has.
func (w *Wiring) Bindings() []*Binding {
	return slices.DeleteFunc([]*Binding{w.Transport, w.Auth, w.Headers}, func(b *Binding) bool { return b == nil })
}

// AllBuiltin reports whether no plugin of the connection was installed.
func (w *Wiring) AllBuiltin() bool {
	return !slices.ContainsFunc(w.Bindings(), func(b *Binding) bool { return !b.Plugin.Builtin() })
}

// Check wires an entry that is about to be saved, with every check.
func (v *View) Check(e *Entry) (Wiring, error) {
	if err := e.Validate(); err != nil {
		return Wiring{}, err
	}
	w, err := v.wire(e.withHome().Plan(), e, true)
	if err != nil {
		return w, err
	}
	for name := range variableNames(e, &w) {
		if secret.LooksLikeValue(name) && v.Getenv(name) == "" {
			return w, valueForVariable("a setting that names a variable", "NAME")
		}
	}
	return w, v.checkSandbox(e.Sandbox)
}

// wireEntry checks options against their schemas only if the entry spells some
// out. That check is slow beside a call, and shorthand cannot fail it.
func (r *Resolver) wireEntry(e *Entry) (Wiring, error) {
	plan := e.withHome().Plan()
	if err := e.Validate(); err != nil {
		return Wiring{Plan: plan}, err
	}
	return r.wire(plan, e, e.Options != nil || e.AuthOptions != nil || (e.Type == StdioPlugin && e.URL != ""))
}

// wire takes from e the settings that are no plugin's options.
func (r *Resolver) wire(p Plan, e *Entry, checkOptions bool) (w Wiring, err error) {
	w = Wiring{Plan: p, Endpoint: p.URL(), Roots: expandHomes(e.Roots)}
	if w.Endpoint == "" {
		// A command line may hold a secret, so it is not written into records.
		w.Endpoint = p.Transport.Plugin + ":" + fingerprint.Of(string(p.Transport.Options))
	} else if err := validateURL(w.Endpoint, e.Expand.URL, speaksHTTP(p.Transport.Plugin)); err != nil {
		return w, err
	}
	if w.Transport, err = r.bind(&p.Transport, sdk.KindTransport, checkOptions); err != nil {
		return w, err
	}
	if w.Auth, err = r.bind(p.Auth, sdk.KindAuth, checkOptions); err != nil {
		return w, err
	}
	if w.Headers, err = r.bind(p.Headers, sdk.KindAuth, checkOptions); err != nil {
		return w, err
	}
	if e.TLS != nil {
		w.TLS = sdk.TLS{ClientCert: expandHome(e.TLS.ClientCert), ClientKey: expandHome(e.TLS.ClientKey), CA: expandHome(e.TLS.CA), ServerName: e.TLS.ServerName}
		if err := w.Transport.Require(sdk.FeatureTLS, "tls settings"); err != nil {
			return w, err
		}
	}
	if len(e.Roots) > 0 {
		if err := w.Transport.Require(sdk.FeatureRoots, "roots"); err != nil {
			return w, err
		}
	}
	w.Settings = w.fingerprint(e)
	return w, nil
}

// fingerprint is stored with each verification. For an entry that release 0.1.0
// can read it must stay what that release computes.
func (w *Wiring) fingerprint(e *Entry) string {
	parts := []string{e.ProtocolVersion}
	for _, b := range w.Bindings() {
		parts = append(parts, b.Plugin.Name, b.Plugin.SHA256, string(b.Options))
	}
	if e.TLS != nil || len(e.Roots) > 0 {
		parts = append(parts, string(Marshal(w.TLS)), string(Marshal(w.Roots)))
	}
	for _, name := range sortedKeys(e.Env) {
		if value := e.Env[name]; !value.Required() {
			parts = append(parts, name, string(Marshal(value)))
		}
	}
	if e.Expands() {
		parts = append(parts, string(Marshal(e.Expand)))
	}
	if e.Sandbox != nil {
		parts = append(parts, string(Marshal(e.Sandbox)))
	}
	return fingerprint.Of(parts...)
}

func (r *Resolver) bind(from *catalog.Binding, kind sdk.Kind, checkOptions bool) (*Binding, error) {
	if from == nil {
		return nil, nil
	}
	plugin, err := r.FindPlugin(from.Plugin, kind)
	if err != nil {
		return nil, failure.From(err).About("", failure.StepPlugins)
	}
	b := &Binding{Plugin: plugin, Options: from.Options, References: launch.References(plugin.Info, from.Options)}
	for _, ref := range b.References {
		if !isVariable(ref.Variable) {
			return nil, valueForVariable(fmt.Sprintf("%s of plugin %s", ref.Field, plugin.Name), "NAME")
		}
	}
	if checkOptions || !plugin.Builtin() {
		return b, launch.ValidateOptions(plugin.Info, from.Options)
	}
	return b, nil
}

// Has reports whether the plugin implements an optional part of the contract.
func (b *Binding) Has(feature sdk.Feature) bool { return slices.Contains(b.Plugin.Features, feature) }

// Require returns an error, which calls the feature what, if the plugin lacks it.
func (b *Binding) Require(feature sdk.Feature, what string) error {
	if b.Has(feature) {
		return nil
	}
	return b.Unsupported(what)
}

// Unsupported is the error for a plugin that was built before it could do what.
func (b *Binding) Unsupported(what string) *failure.Error {
	return failure.New(failure.InvalidSettings, "plugin %s does not support %s", b.Plugin.Name, what).About("", failure.StepPlugins).
		WithRemedy(failure.RebuildPlugin, `You or its author need to rebuild it with the current sdk. Then run "%s".`, program.Command("plugin", "install", "PATH"))
}

// FindPlugin returns the plugin of that name, and of that kind unless kind is empty.
func (r *Resolver) FindPlugin(name string, kind sdk.Kind) (registry.Plugin, error) {
	p, found, err := r.Plugins.Find(name)
	switch {
	case err != nil:
		return p, err
	case found && kind != "" && p.Kind != kind:
		return p, failure.New(failure.Usage, "plugin %s is for %s, not %s", name, p.Kind, kind)
	case found:
		return p, nil
	}
	all, _ := r.Plugins.All()
	var names []string
	for _, other := range all {
		names = append(names, other.Name)
	}
	return p, failure.New(failure.NotFound, "there is no %s %q", strings.TrimSpace(string(kind)+" plugin"), name).
		WithRemedy(failure.InstallPlugin, `Run "%s" to see them, or "%s" to add one.`, program.Command("plugin", "list"), program.Command("plugin", "install", "PATH")).
		Suggest(name, names)
}
