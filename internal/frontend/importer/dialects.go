package importer

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/frontend/clients"
)

// respellGoose gives Goose's fields the names that other clients use.
func (d *draft) respellGoose(f fields) {
	for own, common := range map[string]string{"cmd": "command", "envs": "env", "uri": "url", "available_tools": "enabledTools"} {
		// An empty list of tools means all of them there.
		if _, value := f.take(own); value.Exists() && value.Raw != "[]" {
			f.left[common] = value
		}
	}
	f.take("bundled", "display_name")
	if !f.left["command"].Exists() { // Goose fills in a remote server's URL and headers from envs.
		env := f.object("env")
		for _, name := range env.names() {
			put(&d.ownValues, name, env.scalar(name))
		}
	}
	if slices.Contains([]string{"builtin", "platform", "frontend", "inline_python"}, f.left["type"].Str) {
		d.refuse("it is a part of Goose, and no server of its own", "")
	}
	for _, name := range f.list("env_keys") {
		d.notef("Goose keeps the value of %s in its keyring, which import does not read.", name)
		if f.left["command"].Exists() {
			d.refer(slot{kind: envSlot, key: name, origin: "env_keys"}, name)
		}
	}
}

// withExtensionPaths fills in the placeholders that only a Gemini extension has.
func withExtensionPaths(entry gjson.Result, dir string) gjson.Result {
	quoted := plainjson.Quote(dir)
	paths := strings.NewReplacer("${extensionPath}", string(quoted[1:len(quoted)-1]), "${workspacePath}", "${workspaceFolder}")
	return gjson.Parse(paths.Replace(entry.Raw))
}

// timeoutIsInSeconds says how to read "timeout", which most clients give in milliseconds.
func (d *draft) timeoutIsInSeconds(timeout float64) bool {
	if d.client != "" {
		return slices.Contains([]string{clients.Zed, clients.Cline, clients.Goose}, d.client)
	}
	// These fields mark an entry of Cline or Roo Code, whose longest timeout is an hour.
	const hour = 3600
	return timeout <= hour && (d.fields.Get("autoApprove").Exists() || d.fields.Get("alwaysAllow").Exists())
}

// followWorkspace makes a user-wide server that names the open project run in its
// caller's. The placeholder has become ".", which then means the same.
func (d *draft) followWorkspace() {
	var naming []string
	for name, value := range d.fields.ForEach {
		namesWorkspace := slices.ContainsFunc([]string{"workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"}, func(placeholder string) bool {
			return strings.Contains(value.Raw, "{"+placeholder)
		})
		if namesWorkspace && name.Str != "sandbox" { // There "." is the project, wherever the server runs.
			naming = append(naming, name.Str)
		}
	}
	if !d.userLevel || d.project != "" || d.literal || d.server.Command == "" || len(naming) == 0 {
		return
	}
	d.server.Cwd = cmp.Or(d.server.Cwd, ".")
	if d.server.Cwd != "." && !slices.Equal(naming, []string{"cwd"}) {
		d.refuse("it names the open project, and runs in another directory", addByHand())
	}
}

// stayInClientsFolder is for a client that will start the server through prime. The folder
// that it has open is then the caller's own directory, and the project around that may hold far more.
func (d *draft) stayInClientsFolder() {
	switch s := &d.server; {
	case !d.userLevel || d.project != "":
	case s.Cwd == ".":
		s.Cwd = ""
	default:
		s.Cwd = strings.TrimPrefix(s.Cwd, "./")
	}
}

// IsPrime reports whether one of a client's entries, as JSON, starts prime or reaches it.
func IsPrime(client string, entry []byte) bool {
	return convert(rawEntry{source: source{client: client}, name: "prime", fields: gjson.ParseBytes(entry)}).isPrime
}

// pointsAtPrime recognises "prime mcp serve", also behind a launcher or a shell
// or under another name, and the HTTP entry that "serve --setup" writes.
func (d *draft) pointsAtPrime() bool {
	if address, err := url.Parse(d.server.URL); err == nil && d.name == "prime" && address.Path == "/mcp" {
		return slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, address.Hostname())
	}
	self, _ := os.Executable()
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(endpoint(&d.server)))
	mcp := slices.Index(words, "mcp")
	if mcp < 0 || !slices.Contains(words[mcp:], "serve") {
		return false
	}
	return slices.Contains(words[mcp:], "--bare") || slices.ContainsFunc(words[:mcp], func(word string) bool {
		name := strings.ToLower(filepath.Base(word))
		return strings.EqualFold(name, filepath.Base(self)) || slices.Contains([]string{"prime", "prime-mcp"}, strings.TrimSuffix(name, ".exe"))
	})
}
