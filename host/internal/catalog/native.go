package catalog

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The built-in plugins that entries are checked against or mapped to.
const (
	httpPlugin   = "streamable-http"
	ssePlugin    = "sse"
	stdioPlugin  = "stdio"
	oauthPlugin  = "oauth"
	bearerPlugin = "bearer-env"
)

// nativeEntry reads one entry of a user's file in our own format.
func nativeEntry(n node) (*Entry, error) {
	e, err := decodeEntry(n)
	if err != nil {
		return nil, err
	}
	if e.Verified {
		return nil, n.child("verified").fault(unclaimable)
	}
	return e, checkNotBundled(n.child("id"))
}

// unclaimable is the fault of a user's entry that claims to be trusted.
const unclaimable = "cannot be claimed in your own file"

func checkNotBundled(id node) error {
	if _, bundled := Bundled(id.Str); bundled {
		return id.fault("is %q, a bundled service, which cannot be replaced", id.Str)
	}
	return nil
}

// decodeEntry reads and checks an entry in the format of schema.json.
func decodeEntry(n node) (*Entry, error) {
	var in struct {
		Schema string `json:"$schema"`
		Entry
	}
	if err := n.decode(&in, refuseUnknown); err != nil {
		return nil, err
	}
	e := &in.Entry
	if err := checkIdentity(n.child("id"), n.child("label")); err != nil {
		return nil, err
	}
	if e.Transport.Plugin == "" {
		return nil, n.child("transport.plugin").fault("must name a transport plugin, such as %q", httpPlugin)
	}
	if e.Auth != nil && e.Auth.Plugin == "" {
		return nil, n.child("auth.plugin").fault("must name an auth plugin, such as %q", oauthPlugin)
	}
	for _, path := range []string{"transport.options", "auth.options", "headers"} {
		if options := n.child(path); options.Exists() && !options.IsObject() {
			return nil, options.fault("must be an object")
		}
	}
	for _, path := range []string{"transport.sha256", "auth.sha256"} {
		if sum := n.child(path); sum.Type == gjson.String && !isSHA256(sum.Str) {
			return nil, sum.fault("must be 64 hexadecimal digits")
		}
	}
	if err := checkSetup(n, e); err != nil {
		return nil, err
	}
	return e, checkTransport(n.child("transport.options"), e)
}

func isSHA256(sum string) bool { return len(sum) == 64 && consistsOf(sum, digits+"abcdefABCDEF") }

func checkIdentity(id, label node) error {
	if !consistsOf(id.Str, lowerCase+digits+"-") || id.Str[0] == '-' || len(id.Str) > 64 {
		return id.fault(`must be 1 to 64 lower-case letters, digits or "-", and not start with "-"`)
	}
	if strings.TrimSpace(label.Str) == "" {
		return label.fault("must give the name to show")
	}
	return nil
}

func checkSetup(n node, e *Entry) error {
	if e.Setup == nil {
		return nil
	}
	if err := n.child("setup.kind").oneOf(DeveloperApp, APIKey, TenantURL, StdioAdapter); err != nil {
		return err
	}
	if e.Setup.Reason == "" {
		return n.child("setup.reason").fault("must say what is missing")
	}
	options := string(e.Transport.Options) + string(e.Headers)
	if e.Auth != nil {
		options += string(e.Auth.Options)
	}
	endpoint := n.child("transport.options.url").Str
	var seen []string
	for _, field := range n.child("setup.fields").items() {
		id := field.child("id")
		switch {
		case !consistsOf(id.Str, letters+digits+"-_"):
			return id.fault(`must be letters, digits, "-" or "_"`)
		case slices.Contains(seen, id.Str):
			return id.fault("repeats %q", id.Str)
		case !strings.Contains(options, "{"+id.Str+"}"):
			return id.fault("is unused: no option holds {%s}", id.Str)
		case field.child("label").Str == "":
			return field.child("label").fault("must say what to enter")
		case strings.Contains(endpoint, "{"+id.Str+"}") && field.child("optional").Bool():
			return field.child("optional").fault("cannot be set for a part of a URL")
		case strings.Contains(endpoint, "{"+id.Str+"}") && field.child("secret").Bool():
			return field.child("secret").fault("cannot be set for a part of a URL")
		default:
			seen = append(seen, id.Str)
		}
	}
	return nil
}

// checkTransport checks what a built-in transport cannot do without. Other
// plugins' options are checked against their own schemas when they are used.
func checkTransport(options node, e *Entry) error {
	switch e.Transport.Plugin {
	case stdioPlugin:
		if command := options.child("command"); command.Str == "" {
			return command.fault("must name the program to run")
		}
		if e.Setup == nil {
			e.Setup = adapterSetup()
		}
	case httpPlugin, ssePlugin:
		if _, err := sampleEndpoint(e); err != nil {
			return options.child("url").fault("%v", err)
		}
	}
	return nil
}

// adapterSetup keeps a command from running before its user has confirmed it.
func adapterSetup() *Setup {
	return &Setup{Kind: StdioAdapter, Reason: "It runs a program on this machine, so you have to confirm its command first."}
}

// sampleEndpoint parses e's URL with a stand-in for each field.
func sampleEndpoint(e *Entry) (*url.URL, error) {
	raw := gjson.GetBytes(e.Transport.Options, "url").Str
	if e.Setup != nil {
		for _, field := range e.Setup.Fields {
			if raw == "{"+field.ID+"}" {
				raw = "https://mcp.example.com"
			}
			raw = strings.ReplaceAll(raw, "{"+field.ID+"}", "1") // fits a host, a port and a path
		}
	}
	if strings.ContainsAny(raw, "{}") {
		return nil, errors.New("has a {placeholder} that is not in setup.fields")
	}
	return parseEndpoint(raw)
}

func marshalOptions(options map[string]any) json.RawMessage {
	if len(options) == 0 {
		return nil
	}
	raw, _ := json.Marshal(options) // only strings, and lists and maps of them
	return raw
}
