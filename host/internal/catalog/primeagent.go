package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Prime Agent's own limits on a catalog file.
const (
	maxAgentBytes   = 256 << 10
	maxAgentEntries = 50
)

// agentEntry is the part of a Prime Agent catalog entry that we use.
type agentEntry struct {
	Server      string   `json:"server"`
	Label       string   `json:"label"`
	Description string   `json:"description"`
	Category    string   `json:"category"`
	Publisher   string   `json:"publisher"`
	DocsURL     string   `json:"docsUrl"`
	Aliases     []string `json:"aliases"`
	URL         string   `json:"url"`
	Transport   struct {
		Type    string `json:"type"`
		URL     string `json:"url"`
		Servers []struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		} `json:"servers"`
	} `json:"transport"`
	Auth struct {
		Strategy           string   `json:"strategy"`
		ClientRegistration string   `json:"clientRegistration"`
		ReviewedScopes     []string `json:"reviewedScopes"`
	} `json:"auth"`
	Setup struct {
		Status string `json:"status"`
		Reason string `json:"reason"`
		Fields []struct {
			ID            string `json:"id"`
			Label         string `json:"label"`
			Kind          string `json:"kind"`
			CredentialSet string `json:"credentialSet"`
			Required      bool   `json:"required"`
		} `json:"fields"`
	} `json:"setup"`
	LegacyBuiltin bool `json:"legacyBuiltin"`
}

// fromAgentEntry reads one entry of a file in Prime Agent's format, refusing
// what Prime Agent refuses.
func fromAgentEntry(n node) (*Entry, error) {
	var in agentEntry
	if err := n.decode(&in, ignoreUnknown); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		checkIdentity(n.child("server"), n.child("label")),
		checkNotBundled(n.child("server")),
		in.checkAliases(n.child("aliases")),
		in.checkTransport(n),
		n.child("auth.strategy").oneOf("oauth", "api_key", "none", "unknown"),
		n.child("auth.clientRegistration").oneOf("dynamic", "pre-registered", "unknown"),
		n.child("setup.status").oneOf("ready", "requires-setup"),
		in.checkClaimsNoTrust(n),
	); err != nil {
		return nil, err
	}
	if in.Setup.Status != "ready" && in.Setup.Reason == "" {
		return nil, n.child("setup.reason").fault("must say what is missing")
	}

	e := &Entry{
		ID: in.Server, Label: in.Label, Description: in.Description, Category: in.Category,
		Publisher: in.Publisher, DocsURL: in.DocsURL, Aliases: in.Aliases,
	}
	if in.Transport.Type == "stdio" {
		in.bindCommand(e, n.child("transport.servers.0.env"))
	} else {
		in.bindEndpoint(e)
		in.bindAuth(e)
	}
	if in.Setup.Status != "ready" {
		e.require(DeveloperApp, "")
		e.Setup.Reason = in.Setup.Reason
	}
	return e, nil
}

func (in *agentEntry) checkAliases(n node) error {
	for i, alias := range in.Aliases {
		if alias == "" || alias != strings.ToLower(alias) || alias == in.Server || (i > 0 && alias <= in.Aliases[i-1]) {
			return n.fault("must be lower-case, sorted, unique and not the id")
		}
	}
	return nil
}

func (in *agentEntry) checkTransport(n node) error {
	if err := n.child("transport.type").oneOf("http", "sse", "http-template", "stdio"); err != nil {
		return err
	}
	if in.Transport.Type == "http-template" || in.Transport.Type == "stdio" {
		if in.URL != "" {
			return n.child("url").fault("must be empty for the transport %s", in.Transport.Type)
		}
		return nil
	}
	u, err := parseEndpoint(in.URL)
	switch {
	case err != nil:
		return n.child("url").fault("%v", err)
	case !isPublic(u):
		return n.child("url").fault("must not be a loopback, private or link-local address in Prime Agent's format")
	case in.Transport.URL != in.URL:
		return n.child("transport.url").fault("must equal url")
	}
	return nil
}

func (in *agentEntry) checkClaimsNoTrust(n node) error {
	for _, path := range []string{"setup.readiness", "auth.alternatives", "auth.metadata"} {
		if n.child(path).Exists() {
			return n.child(path).fault(unclaimable)
		}
	}
	if in.LegacyBuiltin {
		return n.child("legacyBuiltin").fault(unclaimable)
	}
	if status := n.child("verification.status"); status.Str != "unverified" {
		return status.fault(`must be "unverified" in your own file`)
	}
	for _, origin := range n.child("provenance").items() {
		if source := origin.child("source"); source.Str != "user" {
			return source.fault(`must be "user" in your own file`)
		}
	}
	return nil
}

func (in *agentEntry) bindEndpoint(e *Entry) {
	plugin, url := httpPlugin, in.URL
	switch in.Transport.Type {
	case "sse":
		plugin = ssePlugin
	case "http-template":
		url = "{url}"
		e.require(TenantURL, "It needs the URL of your own instance.", Field{ID: "url", Label: "Endpoint URL", Example: "URL"})
	}
	e.Transport = Binding{Plugin: plugin, Options: marshalOptions(map[string]any{"url": url})}
}

// bindCommand takes the entry's first command. Its environment becomes fields,
// since our settings refer to variables and never hold their values.
func (in *agentEntry) bindCommand(e *Entry, env node) {
	e.Setup = adapterSetup()
	options := map[string]any{"command": "{command}"}
	if servers := in.Transport.Servers; len(servers) > 0 && servers[0].Command != "" {
		options["command"] = servers[0].Command
		if len(servers[0].Args) > 0 {
			options["args"] = servers[0].Args
		}
	} else {
		e.require(StdioAdapter, "", Field{ID: "command", Label: "Program to run", Example: "PROGRAM"})
	}
	references := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(env.Map())) {
		references[name] = "{" + name + "}"
		e.require(StdioAdapter, "", Field{ID: name, Label: "Variable to pass as " + name, Example: name, Secret: true, Optional: true})
	}
	if len(references) > 0 {
		options["env"] = references
	}
	e.Transport = Binding{Plugin: stdioPlugin, Options: marshalOptions(options)}
}

func (in *agentEntry) bindAuth(e *Entry) {
	variable := strings.ToUpper(strings.ReplaceAll(in.Server, "-", "_"))
	switch label, pasteable := in.pasteableToken(); {
	case pasteable || in.Auth.Strategy == "api_key":
		e.Auth = &Binding{Plugin: bearerPlugin, Options: marshalOptions(map[string]any{"variable": "{token}"})}
		e.require(APIKey, "It needs an API key.",
			Field{ID: "token", Label: cmp.Or(label, "API key"), Example: variable + "_TOKEN", Secret: true})
	case in.Auth.Strategy != "none":
		options := map[string]any{}
		if len(in.Auth.ReviewedScopes) > 0 {
			options["scopes"] = in.Auth.ReviewedScopes
		}
		if in.Auth.ClientRegistration == "pre-registered" {
			options["clientId"], options["clientSecretVariable"] = "{client-id}", "{client-secret}"
			e.require(DeveloperApp, "It needs an OAuth app of your own.",
				Field{ID: "client-id", Label: "OAuth client ID", Example: "CLIENT_ID"},
				Field{ID: "client-secret", Label: "OAuth client secret", Example: variable + "_CLIENT_SECRET", Secret: true, Optional: true})
		}
		e.Auth = &Binding{Plugin: oauthPlugin, Options: marshalOptions(options)}
	}
}

// pasteableToken reports whether the required fields amount to one credential.
// Fields in the same credentialSet are other names for the same one.
func (in *agentEntry) pasteableToken() (label string, ok bool) {
	credentials := map[string]bool{}
	for _, field := range in.Setup.Fields {
		if field.Required && (field.Kind == "bearer-token" || field.Kind == "api-key") {
			credentials[cmp.Or(field.CredentialSet, field.ID)] = true
			label = cmp.Or(label, field.Label)
		}
	}
	return label, len(credentials) == 1
}

// require adds to what e needs. The first need sets the kind and the reason.
func (e *Entry) require(kind, reason string, fields ...Field) {
	if e.Setup == nil {
		e.Setup = &Setup{Kind: kind, Reason: reason}
	}
	e.Setup.Fields = append(e.Setup.Fields, fields...)
}
