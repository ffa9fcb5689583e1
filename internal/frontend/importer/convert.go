package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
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
	secrets secret.CarefulSet
	notes   []string
	// reason, unless empty, is why the entry cannot be converted.
	reason, hint string
	// isPrime is set if the entry starts prime, or reaches it.
	isPrime bool
	// exposed is set if the URL or command line holds a secret.
	exposed bool
	// fromEnvironment is set if the URL holds the value of a variable.
	fromEnvironment bool
	// shownEndpoint is the URL or command line as the file has it, redacted.
	shownEndpoint string
	// templates are the strings of an exported entry that are written as in prime's own settings.
	templates []string
	// plainTexts are the strings of an exported entry that only look like templates.
	plainTexts []string
	// ownValues are those that the entry itself gives the variables in its URL and headers.
	ownValues map[string]string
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
	if filepath.Base(e.path) == geminiExtension {
		d.fields = withExtensionPaths(e.fields, filepath.Dir(e.path))
	}
	f := fields{left: members(d.fields), refuse: d.refuse}
	if d.client == clients.Goose {
		d.respellGoose(f)
	}
	d.convertOwnFields(f)
	d.convertTransport(f)
	if d.isPrime = d.pointsAtPrime(); d.isPrime {
		d.reason, d.hint = "it is prime itself, serving the connections that it already has", ""
	}
	d.followWorkspace()
	d.convertPolicy(f)
	d.convertTimeouts(f)
	d.refuseUnsupported(f)
	for _, cosmetic := range []string{"name", "description", "gallery", "version", "source"} {
		f.take(cosmetic)
	}
	d.noteUnused(f)
	d.moveSecrets()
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
	d.plainTexts, d.templates = f.list(literalKey), f.list(expandKey)
	d.unwrapTemplates(f)
	s.KeepAlive, s.ReadOnly = f.is("keepAlive", true), f.is("readOnly", true)
	s.AskWrites, s.Pinned, s.LogArguments = f.is("askWrites", true), f.is("pinned", true), f.is("logArguments", true)
	s.AskTools, s.ReadOnlyTools = f.list("askTools"), f.list("readOnlyTools")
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
	d.convertSandbox(f)
	s.EnabledTools = toolList(f, "enabled_tools", "includeTools", "enabledTools", "allowedTools")
	for _, name := range []string{"disabled_tools", "excludeTools", "disabledTools", "blockedTools"} {
		s.DisabledTools = append(s.DisabledTools, toolList(f, name)...)
	}
	if f.left["tools"].IsObject() {
		d.convertToolTable(f.object("tools"))
	} else if s.EnabledTools == nil {
		s.EnabledTools = toolList(f, "tools")
	}
	d.convertApprovalMode(f.text("default_tools_approval_mode"), "*")
	if slices.Contains(s.EnabledTools, "*") {
		s.EnabledTools = nil
	}
	if len(d.only) > 0 { // With none it is switched off, which is easier to undo.
		s.EnabledTools = allowedByBoth(s.EnabledTools, d.only)
	}
	s.DisabledTools, s.AskTools = append(s.DisabledTools, d.denied...), append(s.AskTools, d.asked...)
}

// convertToolTable reads Codex's settings for single tools.
func (d *draft) convertToolTable(tools fields) {
	for _, name := range tools.names() {
		rule := tools.left[name]
		if rule.Type == gjson.False || rule.Get("enabled").Type == gjson.False {
			d.denied = append(d.denied, name)
		}
		d.convertApprovalMode(rule.Get("approval_mode").Str, name)
	}
}

func (d *draft) convertApprovalMode(mode, tool string) {
	switch {
	case mode == "writes" && tool == "*":
		d.server.AskWrites = true
	case mode == "writes" || mode == "prompt":
		d.asked = append(d.asked, tool)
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
	if f.left["timeout"].IsObject() { // OpenCode 2's form.
		limits := f.object("timeout")
		s.StartupTimeoutMs = milliseconds(max(limits.number("startup"), limits.number("catalog")))
		s.CallTimeoutMs = milliseconds(limits.number("execution"))
		d.noteUnused(limits)
		return
	}
	timeout := f.number("timeout")
	switch {
	case timeout <= 0:
	case d.timeoutIsInSeconds(timeout):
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

// endpoint is the URL or command line of s.
func endpoint(s *host.Server) string {
	return cmp.Or(s.URL, strings.Join(append([]string{s.Command}, s.Args...), " "))
}

func (d *draft) endpointKind() string {
	if d.server.URL != "" {
		return "URL"
	}
	return "command line"
}

// redact returns s in a form that can be shown.
func (d *draft) redact(s host.Server) *host.Server {
	s = s.Clone()
	s.URL, s.Command = d.secrets.Text(s.URL), d.secrets.Text(s.Command)
	for i, arg := range s.Args {
		s.Args[i] = d.secrets.Text(arg)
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
