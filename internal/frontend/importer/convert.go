package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

const addByHand = `Add it with "prime mcp add".`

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
	// exposed is set if the reason is a secret in the URL or command line.
	exposed bool
}

// refuse keeps the first reason.
func (d *draft) refuse(reason, hint string) {
	if d.reason == "" {
		d.reason, d.hint = reason, hint
	}
}

func (d *draft) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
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
	d.convertTransport(f)
	d.convertLimits(f)
	if name, _ := f.take("headersHelper", "http_headers_helper"); name != "" {
		d.refuse("its headers come from a program ("+name+")", `Add it with "prime mcp add" and --header-env or an auth plugin.`)
	}
	if f.text("envFile") != "" {
		d.refuse("its variables come from a file (envFile)", `Add it with "prime mcp add" and an --env for each.`)
	}
	if provider := f.text("authProviderType"); provider != "" && provider != "dynamic_discovery" {
		d.refuse("it signs in with Google credentials (authProviderType)", `Add it with "prime mcp add" and --bearer-token-env-var or an auth plugin.`)
	}
	for _, cosmetic := range []string{"name", "description", "gallery", "version"} {
		f.take(cosmetic)
	}
	d.noteUnused(f)
	d.refuseSecrets()
	return d
}

func (d *draft) noteUnused(f fields) {
	if unused := f.unused(); len(unused) > 0 {
		d.notef("Not carried over: %s.", strings.Join(unused, ", "))
	}
}

func (d *draft) convertTransport(f fields) {
	kind := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(f.text("type", "transport", "transportType")))
	command, address := strings.TrimSpace(f.text("command")), f.text("httpUrl")
	if address != "" {
		kind = "http"
	} else {
		address = f.text("url", "serverUrl")
	}
	switch local := kind == "stdio" || kind == "" && address == ""; {
	case !slices.Contains([]string{"", "stdio", "http", "streamablehttp", "sse"}, kind):
		d.refuse("its type is not stdio, http or sse", `Add it with "prime mcp add" and a transport plugin.`)
	case command == "" && address == "":
		d.refuse("it has no command or url", "")
	case command != "" && address != "" && kind == "":
		d.refuse("it has both a command and a url", "Give the entry a type, and import it again.")
	case local && command == "", !local && address == "":
		d.refuse("its type does not go with its command or url", "Mend the entry, and import it again.")
	case local:
		d.convertCommand(command, f)
	default:
		d.convertURL(kind, address, f)
	}
}

func (d *draft) convertCommand(command string, f fields) {
	s := &d.server
	s.Type = "stdio"
	d.convertEnv(f)
	words := append(d.splitCommand(command), f.list("args")...)
	s.Command, _ = tilde.Expand(d.expand(words[0], "command"))
	for i, arg := range words[1:] {
		if isShell(s.Command) && strings.HasPrefix(words[i], "-") && strings.HasSuffix(words[i], "c") {
			s.Args = append(s.Args, d.expandScript(arg))
		} else {
			s.Args = append(s.Args, d.expand(arg, "args"))
		}
	}
	s.Cwd, _ = tilde.Expand(d.expand(f.text("cwd"), "cwd"))
}

// splitCommand takes apart a whole command line given as the command, which
// Cursor accepts. A path may have spaces of its own.
func (d *draft) splitCommand(command string) []string {
	words := strings.Fields(command)
	if info, err := os.Stat(words[0]); len(words) == 1 || strings.Contains(words[0], "/") && (err != nil || info.IsDir()) {
		return []string{command}
	}
	if strings.ContainsAny(command, `"'\|&;<>()`) || strings.Contains(words[0], "=") {
		d.refuse("its command is a line for a shell", "Split it into command and args, and import it again.")
	}
	return words
}

func isShell(command string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(command))
}

func (d *draft) convertURL(kind, address string, f fields) {
	s := &d.server
	s.Type, s.URL = "http", d.expand(strings.TrimSpace(address), "url")
	u, err := url.Parse(s.URL)
	switch {
	case kind == "sse", kind == "" && err == nil && path.Base(u.Path) == "sse":
		s.Type = "sse"
	case kind == "" && d.client == gemini:
		d.notef(`Taken for streamable HTTP. If it speaks only the older SSE, set its type to "sse".`)
	}
	d.convertHeaders(f)
	d.convertOAuth(f)
}

func (d *draft) convertLimits(f fields) {
	s := &d.server
	if disabled, off := f.is("disabled", true), f.is("enabled", false); disabled || off || d.switchedOff {
		s.Enabled = new(false)
		d.notef("It is switched off there, so it is saved disabled.")
	}
	s.EnabledTools = f.list("enabled_tools", "includeTools", "enabledTools")
	s.DisabledTools = f.list("disabled_tools", "excludeTools", "disabledTools")

	const second = 1000
	milliseconds := func(ms float64) int64 { return int64(math.Ceil(min(max(ms, 0), math.MaxInt32))) }
	s.StartupTimeoutMs = milliseconds(cmp.Or(second*f.number("startup_timeout_sec"), f.number("startup_timeout_ms", "startupTimeoutMs")))
	s.CallTimeoutMs = milliseconds(cmp.Or(second*f.number("tool_timeout_sec"), f.number("callTimeoutMs")))
	if timeout := f.number("timeout"); timeout >= second {
		s.CallTimeoutMs = milliseconds(timeout)
	} else if timeout > 0 {
		d.notef("Not carried over: timeout, which is too small to be in milliseconds.")
	}
}

// refuseSecrets overrides any other reason, so that the user hears of the secret.
func (d *draft) refuseSecrets() {
	s := &d.server
	words := append([]string{s.Command}, s.Args...)
	d.secrets.Add(secret.InArgs(words)...)
	d.secrets.Add(secret.InArgs(strings.Fields(s.Command))...)
	d.secrets.Add(secret.InURL(s.URL)...)
	if endpoint := d.endpoint(); d.secrets.Text(endpoint) == endpoint {
		return
	}
	d.exposed = true
	d.reason, d.hint = "its command line holds what looks like a secret", `If the server can read that from a variable, add it with "prime mcp add" and --env.`
	if s.URL != "" {
		d.reason, d.hint = "its URL holds what looks like a secret", `If the server takes that in a header, add it with "prime mcp add" and --header-env.`
	}
}

// endpoint is the URL or command line, with any secret still in it.
func (d *draft) endpoint() string {
	return cmp.Or(d.server.URL, strings.Join(append([]string{d.server.Command}, d.server.Args...), " "))
}

// identity is the same for two entries that would behave alike. It holds their
// literal values, because two tokens may be two accounts.
func (d *draft) identity() string {
	s := d.server
	s.StartupTimeoutMs, s.CallTimeoutMs = 0, 0
	// The slots say the same, without the names that were made up for them.
	s.Env, s.HeadersFromEnv, s.BearerTokenEnvVar, s.OAuthClientSecretEnvVar = nil, nil, "", ""
	var slots []string
	for _, slot := range d.slots {
		slots = append(slots, fmt.Sprintf("%q %q %q", slot.suffix, slot.variable, slot.literal))
	}
	slices.Sort(slots)
	identity, _ := json.Marshal([]any{s, d.project, slots})
	return string(identity)
}
