package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

const mendEntry = "Mend the entry, and import it again."

// A draft is an entry in prime's terms, before it has a name.
type draft struct {
	rawEntry
	server host.Server
	// slots are the variables that server has yet to be given.
	slots []slot
	// secrets are the literal credentials that the entry holds.
	secrets secret.Set
	notes   []string
	// reason, unless empty, is why the entry cannot be converted.
	reason, hint string
	// exposed is set if the URL or command line holds a secret.
	exposed bool
	// fromEnvironment is set if the URL holds the value of a variable.
	fromEnvironment bool
	// shellWords are the arguments from the first that has a variable, for a shell.
	shellWords []string
}

// refuse keeps the first reason.
func (d *draft) refuse(reason, hint string) {
	if d.reason == "" {
		d.reason, d.hint = reason, hint
	}
}

func (d *draft) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// convert reads every client's spelling of a field in any file, since people
// paste entries from one client's instructions into another's file.
func convert(e rawEntry) *draft {
	d := &draft{rawEntry: e}
	if !e.fields.IsObject() {
		d.refuse("the entry is not an object", "")
		return d
	}
	f := fields{left: members(e.fields), refuse: d.refuse}
	d.convertOwnFields(f)
	d.convertTransport(f)
	d.convertPolicy(f)
	d.convertTimeouts(f)
	d.refuseUnsupported(f)
	for _, cosmetic := range []string{"name", "description", "gallery", "version", "source"} {
		f.take(cosmetic)
	}
	d.noteUnused(f)
	d.findSecrets()
	d.wrapInShell()
	return d
}

func (d *draft) noteUnused(f fields) {
	if unused := f.unused(); len(unused) > 0 {
		d.notef("Not carried over: %s.", strings.Join(unused, ", "))
	}
}

// convertOwnFields reads the fields that only prime has, as export writes them.
func (d *draft) convertOwnFields(f fields) {
	s := &d.server
	s.KeepAlive, s.ReadOnly = f.is("keepAlive", true), f.is("readOnly", true)
	s.ProtocolVersion = f.text("protocolVersion")
	for _, root := range f.list("roots") {
		s.Roots = append(s.Roots, d.expandPath(root, "roots"))
	}
	if tls := f.object("tls"); len(tls.left) > 0 {
		s.TLS = &host.TLS{
			ClientCert: d.expandPath(tls.text("clientCert"), "tls"),
			ClientKey:  d.expandPath(tls.text("clientKey"), "tls"),
			CA:         d.expandPath(tls.text("ca"), "tls"),
			ServerName: tls.text("serverName"),
		}
		d.noteUnused(tls)
	}
	if f.left["auth"].Type == gjson.String {
		s.Auth = f.text("auth")
	}
	s.Options, s.AuthOptions = f.rawObject("options"), f.rawObject("authOptions")
}

func (d *draft) convertTransport(f fields) {
	s := &d.server
	if f.left["transport"].IsObject() { // Some clients keep the command or URL there.
		maps.Copy(f.left, f.object("transport").left)
	}
	s.Type = transportType(f.text("type", "transport", "transportType"))
	words, address := d.commandWords(f), f.text("httpUrl")
	if address != "" {
		s.Type = "http"
	} else {
		address = f.text("url", "serverUrl")
	}
	hasCommand, hasURL := len(words) > 0, address != ""
	isPlugin := !slices.Contains([]string{"", "stdio", "http", "sse", "remote"}, s.Type)
	switch {
	case !hasCommand && !hasURL && (isPlugin || s.Options != nil):
	case !hasCommand && !hasURL && d.client == clients.Zed:
		d.refuse("a Zed extension provides it, so the file has no command", addByHand())
	case !hasCommand && !hasURL:
		d.refuse("it has no command or url", "")
	case hasCommand && hasURL && s.Type == "":
		d.refuse("it has both a command and a url", "Give the entry a type, and import it again.")
	case hasCommand && (s.Type == "" || s.Type == "stdio" || isPlugin):
		s.Type = cmp.Or(s.Type, "stdio")
		d.convertCommand(words, f)
	case !hasURL || s.Type == "stdio":
		d.refuse("its type does not go with its command or url", mendEntry)
	default:
		if s.Type == "remote" { // OpenCode tries both kinds of HTTP.
			s.Type = ""
		}
		d.convertURL(address, f)
	}
}

// transportType returns prime's spelling of a type. An unknown one may be a plugin's name.
func transportType(written string) string {
	folded := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(written))
	switch folded {
	case "stdio", "local":
		return "stdio"
	case "http", "streamablehttp":
		return "http"
	case "", "sse", "remote":
		return folded
	default:
		return written
	}
}

// convertPolicy carries over every limit on what the server may do, or else
// disables the server, so that it gains no rights by the move.
func (d *draft) convertPolicy(f fields) {
	s := &d.server
	disabled, notEnabled := f.is("disabled", true), f.is("enabled", false)
	if disabled || notEnabled || d.switchedOff {
		s.Enabled = new(false)
		d.notef("It is switched off there, so it is saved disabled.")
	}
	if f.is("sandboxEnabled", true) {
		f.take("sandbox")
		s.Enabled = new(false)
		d.notef(`It runs in a sandbox there, and prime has none, so it is saved disabled. To run it without one, use "%s".`, program.Command("enable"))
	}
	s.EnabledTools = toolList(f, "enabled_tools", "includeTools", "enabledTools", "allowedTools")
	for _, name := range []string{"disabled_tools", "excludeTools", "disabledTools", "blockedTools"} {
		s.DisabledTools = append(s.DisabledTools, toolList(f, name)...)
	}
	s.DisabledTools = append(s.DisabledTools, d.deniedTools...)
	if tools := f.left["tools"]; tools.IsObject() {
		// Codex keeps approval modes here, which the preview names as not carried over.
		for name, rule := range tools.ForEach {
			if rule.Type == gjson.False || rule.Get("enabled").Type == gjson.False {
				s.DisabledTools = append(s.DisabledTools, name.Str)
			}
		}
	} else if s.EnabledTools == nil {
		s.EnabledTools = toolList(f, "tools")
	}
	if slices.Contains(s.EnabledTools, "*") {
		s.EnabledTools = nil
	}
}

// toolList also reads Gemini CLI's name(arguments).
func toolList(f fields, names ...string) []string {
	tools := f.words(names...)
	for i, tool := range tools {
		tools[i], _, _ = strings.Cut(tool, "(")
	}
	return tools
}

func (d *draft) convertTimeouts(f fields) {
	const second = 1000
	s := &d.server
	s.StartupTimeoutMs = milliseconds(cmp.Or(second*f.number("startup_timeout_sec"), f.number("startup_timeout_ms", "startupTimeoutMs")))
	s.CallTimeoutMs = milliseconds(cmp.Or(second*f.number("tool_timeout_sec"), f.number("callTimeoutMs")))
	if f.left["timeout"].IsObject() {
		return
	}
	timeout := f.number("timeout")
	switch {
	case timeout <= 0:
	case timeout < second && d.client == clients.Zed:
		s.CallTimeoutMs = milliseconds(second * timeout)
	case timeout < second:
		d.notef("Not carried over: timeout, which is too small to be in milliseconds.")
	case d.client == clients.OpenCode: // There it limits the listing of tools.
		s.StartupTimeoutMs = milliseconds(timeout)
	default:
		s.CallTimeoutMs = milliseconds(timeout)
	}
}

func milliseconds(ms float64) int64 { return int64(math.Ceil(min(max(ms, 0), math.MaxInt32))) }

func (d *draft) refuseUnsupported(f fields) {
	if name, _ := f.take("headersHelper", "http_headers_helper"); name != "" {
		d.refuse("its headers come from a program ("+name+")", `Add it with "`+program.Command("add")+`" and --header-env. "`+program.Command("secret", "set")+`" can store a command that prints the value.`)
	}
	if provider := f.text("authProviderType"); provider != "" && provider != "dynamic_discovery" {
		d.refuse("it signs in with Google credentials (authProviderType)", `Add it with "`+program.Command("add")+`" and --bearer-token-env-var or an auth plugin.`)
	}
}

// findSecrets looks at the URL and command line, which no variable can fill.
func (d *draft) findSecrets() {
	s := &d.server
	if strings.Contains(d.endpoint()+string(s.Options)+string(s.AuthOptions), secret.Redacted) {
		d.refuse("it has "+secret.Redacted+" where a secret was left out", "Put the secret back, and import it again with --store-secrets.")
		return
	}
	d.secrets.Keep(secret.InArgs(append([]string{s.Command}, s.Args...))...)
	d.secrets.Keep(secret.InArgs(strings.Fields(s.Command))...)
	d.secrets.Keep(secret.InURL(s.URL)...)
	d.exposed = d.fromEnvironment || d.secrets.Text(d.endpoint()) != d.endpoint()
}

// endpoint is the URL or command line, with any secret still in it.
func (d *draft) endpoint() string {
	return cmp.Or(d.server.URL, strings.Join(append([]string{d.server.Command}, d.server.Args...), " "))
}

func (d *draft) endpointKind() string {
	if d.server.URL != "" {
		return "URL"
	}
	return "command line"
}

// redact returns s in a form that can be shown.
func (d *draft) redact(s host.Server) *host.Server {
	if d.exposed {
		s.URL, s.Command, s.Args = d.secrets.Text(s.URL), d.secrets.Text(s.Command), slices.Clone(s.Args)
		for i, arg := range s.Args {
			s.Args[i] = d.secrets.Text(arg)
		}
	}
	return new(s.Redacted())
}

// withVariables returns the server with a variable in each slot.
func (d *draft) withVariables(variables []string) host.Server {
	s := d.server
	s.Env, s.HeadersFromEnv = maps.Clone(s.Env), maps.Clone(s.HeadersFromEnv)
	for i, slot := range d.slots {
		slot.fill(&s, variables[i])
	}
	return s
}

// identity is the same for two entries that would behave alike. It holds their
// secrets, because two tokens may be two accounts.
func (d *draft) identity() string {
	var values []string
	for _, slot := range d.slots {
		values = append(values, fmt.Sprintf("%q %q", slot.variable, slot.literal))
	}
	s := d.withVariables(values)
	s.StartupTimeoutMs, s.CallTimeoutMs = 0, 0
	identity, _ := json.Marshal(s)
	return string(identity)
}

func addByHand() string { return `Add it with "` + program.Command("add") + `".` }
