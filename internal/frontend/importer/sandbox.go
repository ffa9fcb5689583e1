package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/system"
)

// convertSandbox carries over a sandbox of prime's own, or of VS Code's.
func (d *draft) convertSandbox(f fields) {
	written := f.left["sandbox"]
	isVSCodes := f.left["sandboxEnabled"].Exists() || written.Get("filesystem").Exists() || written.Get("network").IsObject()
	switch {
	case isVSCodes:
		if f.is("sandboxEnabled", true) && d.server.URL == "" {
			d.convertVSCodeSandbox(f)
		}
	case written.Type != gjson.Null:
		own := f.object("sandbox")
		d.server.Sandbox = &host.Sandbox{Read: d.sandboxPaths(own.list("read")), Write: d.sandboxPaths(own.list("write"))}
		if own.is("network", false) {
			d.server.Sandbox.Network = new(false)
		}
		if unknown := own.unused(); len(unknown) > 0 {
			d.refuse("prime cannot enforce "+strings.Join(unknown, ", "), mendEntry)
		}
	}
}

// convertVSCodeSandbox reads the rules of the entry, or else those at the top of its file.
// There a server has no network but for listed hosts, and here it gains none.
func (d *draft) convertVSCodeSandbox(f fields) {
	if !f.left["sandbox"].Exists() {
		f.left["sandbox"] = d.sandboxRules
	}
	files := f.object("sandbox").object("filesystem")
	sandbox := &host.Sandbox{Write: d.sandboxPaths(files.list("allowWrite")), Network: new(false)}
	d.server.Sandbox = sandbox
	d.notef(`It runs in a sandbox there, and will in prime's, which has no list of hosts and lets it read only what is granted. `+
		`It is saved with no network. To allow more, use "%s" or --allow-read.`, program.Command("set", "NAME", "--no-network=false"))

	home, _ := os.UserHomeDir()
	for _, denied := range d.sandboxPaths(slices.Concat(files.list("denyRead"), files.list("denyWrite"))) {
		mayBeGranted := slices.ContainsFunc(sandbox.Write, func(dir string) bool {
			return !filepath.IsAbs(dir) || system.Contains(dir, denied) || system.Contains(denied, dir)
		})
		// Of the home directory, prime's sandbox opens only what is granted.
		if mayBeGranted || !system.Contains(home, denied) || strings.ContainsAny(denied, "*?[") {
			d.server.Enabled = new(false)
			d.notef(`Its sandbox denies a path that prime's may not keep closed, so it is saved disabled. To run it anyway, use "%s".`, program.Command("enable"))
		}
	}
}

func (d *draft) sandboxPaths(written []string) (paths []string) {
	for _, path := range written {
		if path = d.expandPath(path, "sandbox"); path != "." && !filepath.IsAbs(path) {
			path = filepath.Join(d.workspace(), path)
		}
		paths = append(paths, path)
	}
	return paths
}
